apiVersion: v1
kind: Namespace
metadata: {name: guests}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed, namespace: guests}
spec: {podSelector: {}, policyTypes: [Ingress, Egress]}
---
apiVersion: crd.projectcalico.org/v1
kind: IPPool
metadata: {name: guests}
spec: {cidr: 10.200.0.0/20}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: vm, namespace: guests}
spec:
  selector: {matchLabels: {app: vm}}
  template:
    metadata:
      labels: {app: vm}
      annotations: {cni.projectcalico.org/ipv4pools: '["guests"]'}
    spec:
      nodeName: rack-1
      dnsPolicy: None
      dnsConfig: {nameservers: [10.96.0.99]}
      containers:
        - name: vm
          image: registry.example/vm
          args: [--enrol=https://enrol.lab.internal]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-lab, namespace: guests}
spec:
  podSelector: {matchLabels: {app: vm}}
  egress:
    - to:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: lab}}
