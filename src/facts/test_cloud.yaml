# Stand-ins for what only AWS knows: the made-up account that kOps's own tests run in.
# A user's facts come first. The checker never reads this file.

# What anything gets that is named neither in the user's facts nor under `aws` below.
otherwise:
  accountId: "123456789012"
  imageId: ami-12345678
  rootDevice: /dev/xvda
  publicZone: Z1AFAKE1ZON3YO
  privateZone: Z2AFAKE1ZON3NO
  internetGateway: igw-1
  egressOnlyGateway: eigw-1

# The same keys as in facts.yaml.
aws:
  hostedZones:
    Z1AFAKE1ZON3YO: {name: example.com}
    Z2AFAKE1ZON3NO: {name: internal.example.com, private: true, vpcs: [vpc-23456789]}
    Z3AFAKE1ZOMORE: {name: private.example.com, private: true, vpcs: [vpc-12345678]}
  instanceTypes:
    m3.medium: {ephemeralDisks: 1}
  vpcs:
    vpc-12345678: {cidrs: [172.20.0.0/16]}
  subnets:
    subnet-12345678: {zone: us-test-1a, cidrs: [172.20.32.0/19]}
    subnet-abcdef: {zone: us-test-1a, cidrs: [172.20.4.0/22]}
    subnet-b2345678: {zone: us-test-1b, cidrs: [172.20.8.0/22]}
