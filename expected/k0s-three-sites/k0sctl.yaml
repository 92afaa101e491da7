apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
metadata:
  name: three-sites
spec:
  hosts:
    - role: controller
      openSSH:
        address: 100.72.0.11
      privateAddress: 100.72.0.11
    - role: controller
      openSSH:
        address: 100.72.0.12
      privateAddress: 100.72.0.12
    - role: controller
      openSSH:
        address: 100.72.0.13
      privateAddress: 100.72.0.13
    - role: worker
      openSSH:
        address: 100.72.0.21
      privateAddress: 100.72.0.21
  k0s:
    config:
      spec:
        api:
          onlyBindToAddress: true
        network:
          nodeLocalLoadBalancing:
            enabled: true
          controlPlaneLoadBalancing:
            enabled: true
            keepalived:
              vrrpInstances:
                - virtualIPs: [100.72.0.1/24]
                  interface: mesh0
                  authPass: fixture
