fetch() {
  curl -fsSL --connect-timeout 20 --retry 6 --retry-delay 10 -o "$2" "$1"
}
