case: what the user wrote wins, in canonical spelling, and zero values count as unwritten
cluster:
  kubeAPIServer: {logLevel: 0, securePort: 6443, cpuRequest: 0.5, requestTimeout: 90s, anonymousAuth: true, featureGates: {A: true}}
  kubeScheduler: {leaderElection: {leaderElectRetryPeriod: 3s}}
  kubelet: {shutdownGracePeriod: 2m, maxPods: 0}
files:
  completed:
    spec:
      kubeAPIServer: {logLevel: 2, securePort: 6443, cpuRequest: 500m, requestTimeout: 1m30s, anonymousAuth: true, featureGates: {A: "true"}}
      kubeScheduler: {leaderElection: {leaderElect: null}}
      masterKubelet: {shutdownGracePeriod: 2m0s, shutdownGracePeriodCriticalPods: null, maxPods: 0}
---
case: the oldest Kubernetes gets its own versions and flags
cluster: {kubernetesVersion: v1.32.4, clusterAutoscaler: {enabled: true}}
files:
  completed:
    spec:
      kubernetesVersion: 1.32.4
      etcdClusters: [{version: 3.5.31}]
      kubeAPIServer: {cloudProvider: external}
      kubelet: {registerSchedulable: true}
      clusterAutoscaler: {image: "registry.k8s.io/autoscaling/cluster-autoscaler:v1.32.7"}
  nodeupconfig-nodes: [cni-plugins-linux-amd64-v1.6.2.tgz]
---
case: a spec that leaves out its version, store and ranges
cluster:
  {kubernetesVersion: null, configBase: null, networkCIDR: null, subnets: [{name: a, type: Public, zone: eu-west-1a}]}
facts: {kops: {stateStore: "s3://mine/"}}
files:
  completed:
    spec:
      kubernetesVersion: 1.36.3
      keyStore: s3://mine/shop.acme.test/pki
      subnets: [{cidr: 172.20.0.0/16}]
      masterKubelet: {featureGates: null}
---
case: subnets get free blocks in order of zone, and utility subnets share the first
cluster:
  api: {loadBalancer: {class: Network}}
  subnets:
  - {name: b, type: Private, zone: eu-west-1b}
  - {name: a, type: Private, zone: eu-west-1a}
  - {name: c, type: Private, zone: eu-west-1c, cidr: 10.1.64.0/24}
  - {name: ub, type: Utility, zone: eu-west-1b}
  - {name: ua, type: Utility, zone: eu-west-1a}
  - {name: uc, type: Utility, zone: eu-west-1c}
files:
  completed:
    spec:
      subnets:
      - cidr: 10.1.192.0/18
      - cidr: 10.1.128.0/18
      - cidr: 10.1.64.0/24
      - cidr: 10.1.8.0/21
      - cidr: 10.1.0.0/21
      - cidr: 10.1.16.0/21
---
case: an existing VPC and subnet are looked up in the facts
cluster: {networkID: vpc-1, networkCIDR: null, networking: {amazonvpc: {}}, subnets: [{name: a, type: Public, id: subnet-1}]}
facts: {aws: {vpcs: {vpc-1: {cidrs: [10.8.0.0/15]}}, subnets: {subnet-1: {zone: us-west-2b, cidrs: [10.9.1.0/24]}}}}
files:
  completed: {spec: {networkCIDR: 10.8.0.0/15, podCIDR: 10.9.0.0/16, subnets: [{zone: us-west-2b, cidr: 10.9.1.0/24}]}}
  nodeupconfig-nodes: {DefaultMachineType: t3.medium, InstallCNIAssets: null, KubeProxy: {clusterCIDR: null}}
  template_nodes: [AWS_REGION=us-west-2]
---
case: without facts, an existing VPC is taken to surround its subnets
cluster: {networkID: vpc-1, networkCIDR: null}
files:
  completed: {spec: {networkCIDR: 10.1.0.0/16}}
---
case: a group's kubelet, labels and taints lie over the cluster's
cluster: {kubelet: {maxPods: 50, clientCaFile: /ca, taints: ["z=1:NoSchedule"], nodeLabels: {tier: base, site: eu}, kubeReserved: {cpu: 1}}}
nodes: {kubelet: {maxPods: 20, kubeReserved: {memory: 1Gi}}, nodeLabels: {tier: batch}, taints: ["a=1:NoExecute"]}
files:
  nodeupconfig-nodes:
    KubeletConfig:
      maxPods: 20
      clientCAFile: /ca
      kubeReserved: {cpu: "1", memory: 1Gi}
      nodeLabels: {tier: batch, site: eu, node-role.kubernetes.io/node: ""}
      taints: ["a=1:NoExecute", "z=1:NoSchedule"]
  nodeupconfig-cp:
    KubeletConfig: {maxPods: 50, taints: ["node-role.kubernetes.io/control-plane=:NoSchedule", "z=1:NoSchedule"]}
---
case: hooks, file assets, sysctls, packages and the update policy reach the machines that they are for
cluster:
  hooks: [{name: all, manifest: x}, {name: stop, disabled: true, roles: [ControlPlane]}]
  fileAssets: [{name: audit, content: x, roles: [ControlPlane]}]
  sysctlParameters: [a=1]
  packages: [jq]
  updatePolicy: external
nodes: {hooks: [{name: own, manifest: x}], fileAssets: [{name: motd, content: hi}], sysctlParameters: [b=2], packages: [nfs], updatePolicy: automatic}
files:
  completed: {spec: {hooks: [{name: all}, {disabled: true, roles: [Master]}]}}
  nodeupconfig-cp:
    Hooks: [null, [{name: all}, {name: stop, enabled: false, disabled: null, roles: null}]]
    FileAssets: [{name: audit, roles: null}, {path: /var/lib/kube-scheduler/config.yaml}]
    UpdatePolicy: external
  nodeupconfig-nodes:
    Hooks: [[{name: own}], [{name: all}]]
    FileAssets: [{name: motd}]
    SysctlParameters: ["# Custom sysctl parameters from instance group spec", "", b=2, "# Custom sysctl parameters from cluster spec", "", a=1]
    packages: [jq, nfs]
    UpdatePolicy: automatic
---
case: a proxy reaches the script as text, with the cluster's own addresses excepted
cluster: {egressProxy: {httpProxy: {host: proxy.acme.test, port: 3128}, excludes: "localhost,it's $(id)"}}
files:
  nodeupconfig-cp:
    Networking:
      egressProxy: {excludes: "localhost,it's $(id),127.0.0.1,api.shop.acme.test,shop.acme.test,100.64.0.1,100.64.0.0/10,169.254.169.254,10.1.0.0/16"}
  nodeupconfig-nodes: {Networking: {egressProxy: null}}
  template_nodes: ["\nhttps_proxy=http://proxy.acme.test:3128\n", "\nno_proxy='localhost,it'\\''s $(id),127.0.0.1,"]
---
case: mirrors replace the origins of files and images, and keep their hashes
cluster: {assets: {containerRegistry: ecr.acme.test, fileRepository: "s3://acme-files/k8s/"}, warmPool: {}, networking: {cilium: {}}}
nodes: {warmPool: {additionalImages: ["docker.io/acme/app:1"]}}
facts: {aws: {buckets: {acme-files: {region: eu-north-1}}}}
files:
  completed: {spec: {kubeProxy: {image: "ecr.acme.test/kube-proxy:v1.35.2"}, containerd: {sandboxImage: "ecr.acme.test/pause:3.10.1"}}}
  nodeupconfig-nodes:
  - 5e60@s3://acme-files/k8s/opencontainers/runc/releases/download/v1.4.3/runc.amd64
  - "- ecr.acme.test/docker.io-acme-app:1"
  - "- ecr.acme.test/quay.io-cilium-operator:v1.18.12"
  template_nodes: ["NODEUP_URL_ARM64=s3://acme-files/k8s/binaries/kops/1.34.0-beta.1/linux/arm64/nodeup\n", S3_REGION=eu-north-1, --aws-sigv4]
---
case: facts override the release, and a hash that nobody knows is zeros
cluster: {kubernetesVersion: 1.35.99}
facts:
  kops:
    release: {kops: 1.37.0, runc: 1.3.0}
    assetHashes: {"https://dl.k8s.io/release/v1.35.99/bin/linux/amd64/kubelet": ABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABAB}
files:
  kops-version: [1.37.0]
  nodeupconfig-nodes:
  - abab@https://dl.k8s.io/release/v1.35.99/bin/linux/amd64/kubelet
  - 0000@https://dl.k8s.io/release/v1.35.99/bin/linux/arm64/kubelet
  - /v1.3.0/runc.amd64
---
case: OIDC flags move under Authentication, and the scheduler's limits into its config file
cluster:
  kubeAPIServer: {oidcClientID: k8s, oidcGroupsClaim: "a,b", oidcRequiredClaim: [hd=acme.test], etcdCaFile: /ca}
  kubeScheduler: {qps: 50, burst: 75}
documents: [{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, parallelism: 4}]
files:
  completed: {spec: {authentication: {}, kubeAPIServer: {oidcClientID: k8s}, kubeScheduler: {qps: null, burst: null}}}
  nodeupconfig-cp:
    APIServerConfig:
      Authentication: {oidc: {clientID: k8s, groupsClaims: [a, b], requiredClaims: {hd: acme.test}}}
      KubeAPIServer: {oidcClientID: null, etcdCAFile: /ca}
    FileAssets:
    - content: |
        apiVersion: kubescheduler.config.k8s.io/v1
        clientConnection:
          burst: 75
          kubeconfig: /var/lib/kube-scheduler/kubeconfig
          qps: 50
        kind: KubeSchedulerConfiguration
        parallelism: 4
---
case: an IPv6 cluster without DNS bakes only IPv6 addresses, and publishes its issuer on a dual-stack name
cluster:
  nonMasqueradeCIDR: ::/0
  topology: {dns: {type: None}}
  api: {loadBalancer: {class: Network}}
  serviceAccountIssuerDiscovery: {discoveryStore: "s3://acme-oidc/shop"}
  kubeDNS: {nodeLocalDNS: {enabled: true}}
  subnets:
  - {name: a, type: DualStack, zone: eu-west-1a, cidr: 10.1.0.0/20, ipv6CIDR: "/64#0"}
  - {name: u, type: Utility, zone: eu-west-1a, cidr: 10.1.16.0/20, ipv6CIDR: "/64#1"}
  - {name: p, type: Private, zone: eu-west-1a, ipv6CIDR: "/64#2"}
facts: {aws: {loadBalancerAddresses: {api: [lb.test, "2001:db8::a", 10.1.16.9]}}}
files:
  template_nodes: ["APIServerIPs:\n- 2001:db8::a\nCloud", "servers:\n  - https://[2001:db8::a]:3988/\n  tlsServerName:"]
  nodeupconfig-cp: {ApiserverAdditionalIPs: [10.1.16.9, "2001:db8::a", lb.test], KubeletConfig: {clusterDNS: "fd00:90de:d95::1"}}
  discovery.json: {issuer: "https://acme-oidc.s3.dualstack.eu-west-1.amazonaws.com/shop"}
---
case: with DNS, nodes dial a name, and only the balancer's name joins the API's certificate
cluster: {api: {loadBalancer: {class: Network, useForInternalApi: true}}}
facts: {aws: {loadBalancerAddresses: {api: [lb.test, 10.1.0.9]}}}
files:
  template_nodes: ["servers:\n  - https://kops-controller.internal.shop.acme.test:3988/\nInstanceGroupName"]
  nodeupconfig-cp: {ApiserverAdditionalIPs: [lb.test], APIServerConfig: {API: {loadBalancer: {useForInternalAPI: true}}}}
---
case: GPUs, gVisor, Flatcar and an isolated control plane
cluster: {isolateMasters: true}
nodes: {machineType: g5.xlarge, image: acme/Flatcar-stable, containerd: {nvidiaGPU: {enabled: true}, gvisor: {enabled: true}}}
files:
  nodeupconfig-cp: {KubeProxy: null, GVisor: null, KubeletConfig: {hairpinMode: none, enableDebuggingHandlers: false}}
  nodeupconfig-nodes:
    GVisor: {platform: systrap}
    NvidiaGPU: {package: nvidia-driver-535-server}
    KubeletConfig:
      nodeLabels: {kops.k8s.io/gpu: "1", kops.k8s.io/gvisor: "1"}
      taints: ["nvidia.com/gpu:NoSchedule"]
      volumePluginDirectory: /var/lib/kubelet/volumeplugins/
---
case: other spellings settle to the ones that kOps writes back
cluster:
  externalDns: {provider: none}
  externalPolicies: {control-plane: ["arn:aws:iam::123456789012:policy/extra"]}
  networking: {}
controlPlane: {role: ControlPlane}
files:
  completed:
    spec: {externalDns: {disable: true, provider: null}, externalPolicies: {master: ["arn:aws:iam::123456789012:policy/extra"]}, networking: null}
---
case: compressed user-data inside a MIME message
nodes: {compressUserData: true, additionalUserData: [{name: a.yaml, type: text/cloud-config, content: "packages: [jq]\n"}]}
files:
  template_nodes:
  - filename="nodeup.sh"
  - "\necho \"H4sI"
  - "Content-Type: text/cloud-config\nMime-Version: 1.0\n\npackages: [jq]\n\n--MIMEBOUNDARY--\n"
---
case: a baked address keeps its spelling
cluster: {topology: {dns: {type: None}}, api: {loadBalancer: {class: Network}}}
facts: {aws: {loadBalancerAddresses: {api: ["2001:db8:0:0::a", 10.1.0.9]}}}
files:
  nodes.shop.acme.test_user_data: ["https://[2001:db8:0:0::a]:3988/", "https://10.1.0.9:3988/"]
---
case: kOps 1.36 makes a classic load balancer unless the class is named, and has its own versions
facts: {kops: {version: "1.36"}}
cluster:
  api: {loadBalancer: {idleTimeoutSeconds: 900, additionalSecurityGroups: [sg-1], accessLog: {bucket: logs, interval: 5}}}
  kubernetesVersion: 1.31.4
files:
  kubernetes.tf:
  - resource "aws_elb" "api-shop-acme-test"
  - load_balancers        = [aws_elb.api-shop-acme-test.id]
  - idle_timeout = 900
  - interval = 5
  - security_groups = ["sg-1", aws_security_group.api-elb-shop-acme-test.id]
  - = aws_elb.api-shop-acme-test.dns_name
  completed: {spec: {api: {loadBalancer: {class: Classic}}, containerd: {version: 1.7.32}, masterKubelet: {featureGates: null}}}
  nodeupconfig-cp: [kops/1.36.2/linux/arm64/protokube, cni-plugins-linux-amd64-v1.5.1.tgz, "usesLegacyGossip: false"]
  role_policy_masters: ["ec2:DescribeRegions"]
---
case: nodes that gossip read the state store, and run protokube
facts: {kops: {version: "1.36"}}
metadata: {name: shop.k8s.local}
cluster: {gossipConfig: {protocol: memberlist}}
files:
  completed: {spec: {dnsZone: null, masterPublicName: null}}
  nodes.shop.k8s.local_user_data: ["ConfigBase: s3://acme-state/shop.acme.test"]
  nodeupconfig-nodes: [linux/amd64/protokube, "usesLegacyGossip: true", "protocol: memberlist", "configStore:"]
  role_policy_nodes: [shop.acme.test/igconfig/node/*, "ec2:DescribeInstances"]
---
case: with gossip and a network load balancer, nodes dial it, and in kOps 1.36 at its IPv4 address even without IPv4
facts: {kops: {version: "1.36"}, aws: {loadBalancerAddresses: {api: [10.1.0.9, "2001:db8::9"]}}}
metadata: {name: shop.k8s.local}
cluster:
  api: {loadBalancer: {class: Network}}
  nonMasqueradeCIDR: "::/0"
  subnets: [{name: a, type: Public, zone: eu-west-1a, cidr: 10.1.0.0/20, ipv6CIDR: "/64#0"}]
files:
  kubernetes.tf: [resource "aws_lb_listener" "api-shop-k8s-local-3988"]
  nodes.shop.k8s.local_user_data: ["https://10.1.0.9:3988/", "https://[2001:db8::9]:3988/"]
  nodeupconfig-nodes: {configStore: null, usesLegacyGossip: true}
