# Guards the simplest cluster: one zone, a public subnet and public DNS.
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata:
  name: starter.example.com
spec:
  cloudProvider: aws
  configBase: s3://starter-state/starter.example.com
  kubernetesVersion: 1.34.0
  api:
    loadBalancer:
      class: Network
      type: Public
  authorization:
    rbac: {}
  kubernetesApiAccess:
  - 0.0.0.0/0
  networkCIDR: 10.20.0.0/16
  networking:
    cni: {}
  subnets:
  - name: public-a
    type: Public
    zone: us-east-1a
    cidr: 10.20.0.0/20
  topology:
    dns:
      type: Public
  etcdClusters:
  - name: main
    etcdMembers:
    - name: a
      instanceGroup: control-plane
  - name: events
    etcdMembers:
    - name: a
      instanceGroup: control-plane
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: control-plane
  labels:
    kops.k8s.io/cluster: starter.example.com
spec:
  role: Master
  machineType: t3.medium
  minSize: 1
  maxSize: 1
  subnets:
  - public-a
---
apiVersion: kops.k8s.io/v1alpha2
kind: InstanceGroup
metadata:
  name: nodes
  labels:
    kops.k8s.io/cluster: starter.example.com
spec:
  role: Node
  machineType: t3.medium
  minSize: 2
  maxSize: 2
  subnets:
  - public-a
