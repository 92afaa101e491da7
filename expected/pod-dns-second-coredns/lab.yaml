apiVersion: v1
kind: Namespace
metadata: {name: lab}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed, namespace: lab}
spec: {podSelector: {}, policyTypes: [Ingress, Egress]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: names, namespace: lab}
data:
  Corefile: |
    .:1053 {
      hosts {
        10.96.0.99 enrol.lab.internal
        fallthrough
      }
      forward . /etc/resolv.conf
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: front, namespace: lab}
spec:
  selector: {matchLabels: {app: front}}
  template:
    metadata:
      labels: {app: front}
    spec:
      nodeName: rack-2
      containers:
        - name: dns
          image: registry.example/coredns
          args: [-conf, /config/Corefile]
          volumeMounts: [{name: names, mountPath: /config}]
        - name: enrol
          image: registry.example/enrol
          ports: [{name: https, containerPort: 8443}]
      volumes:
        - {name: names, configMap: {name: names}}
---
apiVersion: v1
kind: Service
metadata: {name: front, namespace: lab}
spec:
  clusterIP: 10.96.0.99
  selector: {app: front}
  ports:
    - {name: dns, port: 53, protocol: UDP, targetPort: 1053}
    - {name: dns-tcp, port: 53, targetPort: 1053}
    - {name: https, port: 443, targetPort: https}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: front, namespace: lab}
spec:
  podSelector: {matchLabels: {app: front}}
  ingress:
    - from:
        - ipBlock: {cidr: 10.64.0.0/16}
      ports: [{port: 1053, protocol: UDP}, {port: 1053}, {port: https}]
  egress:
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
          podSelector: {matchLabels: {k8s-app: kube-dns}}
      ports: [{port: 53, protocol: UDP}, {port: 53}]
