# Which public hosts have IPv6, as of 2026. `names` in facts.yaml overrides any entry.
# For a host that is not here, a flow is traced both ways, and is unknown if the answers differ.
"*.api.aws": {families: [ipv4, ipv6]}
archive.ubuntu.com: {families: [ipv4, ipv6]}
artifacts.k8s.io: {families: [ipv4, ipv6]}
dl.k8s.io: {families: [ipv4, ipv6]}
ghcr.io: {families: [ipv4]}
github.com: {families: [ipv4]}
raw.githubusercontent.com: {families: [ipv4, ipv6]}
registry-1.docker.io: {families: [ipv4, ipv6]}
registry.k8s.io: {families: [ipv4, ipv6]}
storage.googleapis.com: {families: [ipv4, ipv6]}
