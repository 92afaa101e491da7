# Fields are sorted by name before the spec is read, and problems come in the order of the file.

# kOps ignores a misspelt field, so it is a warning, beside whatever its absence causes.
cluster: {kubernetesApiAcess: [10.0.0.0/8]}
nodes: {role: null, rol: Node, rootVolume: {size: 9}}
says:
- warning: did you mean `kubernetesApiAccess`
- warning: did you mean `role`
- error: "`role` is missing"
- warning: did you mean `rootVolumeSize`
---
cluster: {cloudConfig: {azure: {}, spotinstProduct: x}, containerRuntime: docker, networking: {weave: {}}}
says:
- error: "`azure` is not for clusters on AWS"
- error: does not model `spotinstProduct`
- error: "no longer accepts `containerRuntime: docker`"
- error: use another CNI under `networking`
---
cluster: {fileAssets: [{name: a, content: b, roles: [Master]}], masterInternalName: a, telemetry: true}
nodes: {hooks: [{manifest: x, disabled: true}], maxPods: 3}
documents: [{apiVersion: v1, kind: ConfigMap}]
says:
- warning: write `ControlPlane`
- warning: kOps ignores `masterInternalName`
- warning: no field `telemetry`
- warning: reads `disabled` as `enabled`
- warning: if it is meant for `kubelet`
- warning: this ConfigMap is left out
---
cluster: {iam: [], kubelet: {anonymousAuth: "no", imageMaximumGCAge: 7d}, kubeProxy: {cpuLimit: 1GB}, sshAccess: [10.0.0.1, 10.0.0.1/8, pl-1]}
nodes: {maxSize: 99999999999, subnets: a, tenancy: Dedicated}
says:
- error: expected a map of fields
- error: expected a quantity
- error: expected a boolean
- error: expected a duration
- error: did you mean `10.0.0.1/32`
- error: did you mean `10.0.0.0/8`
- error: fits in 32 bits
- error: expected a list
- error: did you mean `dedicated`
---
documents: [{apiVersion: kops.k8s.io/v1alpha3, kind: InstanceGroup}, {apiVersion: kops/v1alpha2, kind: Instancegroup}, {name: x}]
says: [error: does not read `kops.k8s.io/v1alpha3`, error: did you mean `InstanceGroup`, error: lacks an `apiVersion`]
---
cluster: {cloudProvider: gce, configBase: "gs://state", cloudConfig: {multizone: true}}
says: [error: "only `cloudProvider: aws`"]
---
metadata: {name: Shop}
cluster: {configBase: "gs://state", kubernetesVersion: 1.31.0}
documents: [{apiVersion: kops/v1alpha2, kind: InstanceGroup, metadata: {name: nodes}, spec: {role: Node}}]
says:
- error: is not a valid name
- error: is in no DNS zone
- error: is not in an S3 bucket
- error: no longer supports Kubernetes 1.31
- error: two groups named `nodes`
---
metadata: {name: shop.k8s.local}
cluster: {kubernetesVersion: 1.35}
says: [error: gossip, error: "add the patch number: `1.35.0`"]
---
cluster:
  subnets:
  - {name: a, type: Public, zone: eu-west-1a, cidr: 10.1.0.0/20}
  - {name: b, type: Public, zone: eu-west-1b, cidr: 10.1.8.0/24}
  - {name: c, type: Public, zone: eu-west-2a, cidr: 10.2.0.0/20}
  - {name: d, type: DualStack, zone: west, cidr: 10.1.32.0/20, ipv6CIDR: "/64#100"}
nodes: {subnets: [a, aa]}
says:
- error: subnet `b` overlaps subnet `a`
- error: 10.2.0.0/20 is outside the network
- error: is not in eu-west-1
- error: not an IPv6 range
- error: only an IPv6 cluster has `DualStack`
- error: "`west` is not an availability zone"
- error: there is no subnet `aa` (did you mean `a`?)
---
cluster: {networking: {flannel: {}}, nonMasqueradeCIDR: "::/0"}
says: [error: does not work in an IPv6 cluster, error: which has no IPv6 range]
---
cluster: {networking: {calico: {}, cilium: {}}, nonMasqueradeCIDR: 10.0.0.0/8, podCIDR: 100.96.0.0/11}
says: [error: one CNI, error: overlaps the network, error: outside `nonMasqueradeCIDR`]
---
cluster: {subnets: [{name: a, type: Public, id: subnet-9, cidr: 10.1.0.0/20}, {name: b, type: Public, zone: eu-west-1a}]}
says: [error: give its VPC's ID, error: zone is not known, error: all exist already]
---
cluster: {etcdClusters: [{name: events, etcdMembers: [{name: a, instanceGroup: cp}, {name: a, instanceGroup: nodes}]}]}
says:
- error: add one named `main`
- error: odd number of members
- error: no control-plane group `nodes`
- error: two etcd members named `a`
---
documents: [{apiVersion: kops/v1alpha2, kind: InstanceGroup, metadata: {name: cp2}, spec: {role: Master, maxSize: 3, subnets: [a]}}]
says: [error: has no member on `cp2`, error: holds one machine]
---
cluster: {topology: {dns: {type: None}}}
nodes: {role: APIServer}
says: [error: only through a load balancer, error: find etcd through DNS]
---
cluster: {api: {loadBalancer: {type: Internal, useForInternalApi: true, subnets: [{name: a, privateIPv4Address: 10.1.99.1}, {name: zz}]}}}
says:
- error: set `api.loadBalancer.class` to `Network`
- error: outside subnet `a`
- error: no subnet `zz`
- error: needs a private subnet
- error: cannot reach itself
---
cluster:
  containerd: {version: 2.2.0}
  externalPolicies: {nodes: [admin]}
  karpenter: {enabled: true}
  metricsServer: {enabled: true}
  networking: {kuberouter: {}}
says:
- error: set `containerd.runc.version` too
- error: did you mean `node`
- error: not a policy's ARN
- error: Karpenter needs IAM roles
- error: needs cert-manager
- error: replaces kube-proxy
---
cluster: {warmPool: {}}
nodes:
  additionalUserData: [{name: 'a"b', type: text/x-shellscript, content: "x\n--MIMEBOUNDARY\n"}]
  hooks: [{name: idle}]
  maxPrice: "0.1"
  minSize: 3
  rollingUpdate: {maxSurge: half}
  sysctlParameters: [a]
  taints: ["a:b:c"]
says:
- error: "`maxSize` is below `minSize`"
- error: would end its MIME part
- error: would break its MIME header
- error: nothing to run
- error: spot instances cannot wait
- error: neither a count nor a percentage
- error: sysctl has no value
- error: not a taint
---
facts: {kops: {release: {containrd: 2.3.0}}}
says: [error: did you mean `containerd`]
---
cluster:
  certManager: {enabled: true, hostedZoneIDs: [Z1]}
  hooks: [{name: update-engine.service, disabled: true}]
  nodeTerminationHandler: {enableRebalanceMonitoring: true, enableSpotInterruptionDraining: false}
nodes: {hooks: [{name: update-engine.service, disabled: true}]}
says:
- error: to answer DNS challenges
- error: cannot watch for rebalancing
- error: always drains interrupted spot instances
- error: a group cannot turn a unit off
---
# A handler that polls each machine's metadata may do either.
cluster:
  nodeTerminationHandler:
    {enableSQSTerminationDraining: false, enableRebalanceMonitoring: true, enableSpotInterruptionDraining: false}
says: []
---
# What only the other release takes names the setting. Resources are still built, so their mistakes come too.
metadata: {name: shop.k8s.local}
cluster:
  api: {loadBalancer: {idleTimeoutSeconds: 60}}
  containerd: {version: 1.7.20, runc: {version: 1.1.13}}
  gossipConfig: {protocol: memberlist}
  kubernetesVersion: 1.31.4
  additionalPolicies: {node: "{"}
says:
- error: gossip DNS, which kOps no longer supports
- error: 'set `api.loadBalancer.class` to `Network`

    kOps 1.36 takes it: to follow that release, set `kops.version` to "1.36"'
- warning: kOps ignores `idleTimeoutSeconds`
- error: set `kops.version` to "1.36"
- error: no longer supports `gossipConfig`
- error: set `kops.version` to "1.36"
- error: cannot read this IAM policy
---
facts: {kops: {version: "1.36"}, aws: {subnets: {subnet-9: {zone: eu-west-1a}}}}
cluster:
  assets: {fileRepository: "s3://mirror"}
  cloudConfig: {useIPBasedNodeNames: true}
  kubernetesVersion: 1.37.0
  networkID: vpc-1
  subnets: [{name: a, type: Public, id: subnet-9, cidr: 10.1.0.0/20}]
says:
- error: set `kops.version` to "1.37"
- warning: kOps 1.36 has no field `useIPBasedNodeNames` yet
- error: does not support Kubernetes 1.37 yet
- error: does not look up an existing subnet's zone
---
facts: {kops: {version: v1.36.2}}
cluster:
  api: {loadBalancer: {sslCertificate: "arn:aws:acm:eu-west-1:1:certificate/1"}}
  etcdClusters: [{name: main, version: 3.4.13, etcdMembers: [{name: a, instanceGroup: cp}]}]
  kubernetesVersion: 1.30.2
  topology: {dns: {type: None}}
says:
- error: a certificate needs a network load balancer
- error: no longer supports etcd 3.4
- error: run an older kOps as the suite's generator
- error: without DNS, the API needs a network load balancer
---
facts: {kops: {version: "1.29"}}
says: [error: it follows "1.36" and "1.37"]
