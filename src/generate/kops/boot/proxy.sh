# Everything that downloads must use the proxy: this script, systemd's units and the package manager.
export http_proxy https_proxy no_proxy NO_PROXY
printf '[Manager]\nDefaultEnvironment=' >> /etc/systemd/system.conf
for name in http_proxy https_proxy no_proxy NO_PROXY; do
  printf '%s=%s\n' "$name" "${!name}" >> /etc/environment
  printf '"%s=%s" ' "$name" "${!name}" >> /etc/systemd/system.conf
done
echo >> /etc/systemd/system.conf
[[ ! -d /etc/apt/apt.conf.d ]] || printf 'Acquire::http::Proxy "%s";\n' "$http_proxy" > /etc/apt/apt.conf.d/30proxy
[[ ! -f /etc/yum.conf ]] || printf 'proxy=%s\n' "$http_proxy" >> /etc/yum.conf
systemctl daemon-reexec
