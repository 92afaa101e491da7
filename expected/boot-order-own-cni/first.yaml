#cloud-config
snap:
  commands:
    - snap install k8s --classic
write_files:
  - path: /etc/k8s-bootstrap.yaml
    content: |
      cluster-config:
        dns: {enabled: true}
  - path: /usr/local/bin/found-cluster
    permissions: "0755"
    content: |
      #!/bin/bash
      set -euo pipefail
      k8s bootstrap --file /etc/k8s-bootstrap.yaml
      until k8s kubectl get node "$(hostname)"; do sleep 2; done
      mkdir -p /run/tokens
      for peer in second third; do
        k8s get-join-token "$peer" >"/run/tokens/$peer"
      done
      python3 -m http.server 7000 --directory /run/tokens &
      k8s helm install cilium cilium --repo https://helm.cilium.io --namespace kube-system
      k8s status --wait-ready
runcmd:
  - found-cluster
