apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: shop.acme.test}
spec:
  cloudProvider: aws
  configBase: s3://acme-state/shop.acme.test
  kubernetesVersion: 1.35.2
  networkCIDR: 10.1.0.0/16
  subnets: [{name: a, type: Public, zone: eu-west-1a, cidr: 10.1.0.0/20}]
  etcdClusters: [{name: main, etcdMembers: [{name: a, instanceGroup: cp}]}]
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: cp}
spec: {role: Master, subnets: [a]}
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata: {name: nodes}
spec: {role: Node}
