#cloud-config
snap:
  commands:
    - snap install k8s --classic
runcmd:
  - set -e
  - until token=$(curl --fail http://first:7000/second); do sleep 2; done
  - k8s join-cluster "$token"
