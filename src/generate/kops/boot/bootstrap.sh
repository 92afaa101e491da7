#!/bin/bash
# Fetches nodeup, checks its hash, and starts it with this machine's boot config.
set -euo pipefail

# @settings

kops_home=/opt/kops
# Container-Optimized OS mounts /opt read-only.
[[ ! -d /var/lib/toolbox ]] || kops_home=/var/lib/toolbox/kops
mkdir -p "$kops_home"/{bin,conf}
cd "$kops_home"

# @boot-config

# @fetch

intact() {
  [[ -f bin/nodeup ]] && sha256sum --check --status <<< "$sha256  bin/nodeup"
}

case $(uname -m) in
  x86_64) mirrors=$NODEUP_URL_AMD64 sha256=$NODEUP_HASH_AMD64 ;;
  aarch64) mirrors=$NODEUP_URL_ARM64 sha256=$NODEUP_HASH_ARM64 ;;
  *) echo "nodeup is not built for $(uname -m)" >&2; exit 1 ;;
esac
IFS=, read -ra urls <<< "$mirrors"

for ((try = 0; ; try++)); do
  if intact; then break; fi
  if ((try > 0 && try % ${#urls[@]} == 0)); then sleep 60; fi
# @download
done

systemd-machine-id-setup || echo "could not set a machine ID" >&2
chmod +x bin/nodeup
bin/nodeup --install-systemd-unit --conf="$kops_home/conf/kube_env.yaml" --v=8
