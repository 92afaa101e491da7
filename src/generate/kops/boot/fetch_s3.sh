metadata() {
  curl -fsS --noproxy '*' --max-time 5 "${@:2}" "http://169.254.169.254/latest/$1"
}

credential() {
  sed -n "s/.*\"$1\" *: *\"\([^\"]*\)\".*/\1/p" <<< "$2"
}

# Signs the request as the instance's role. The secrets go through a pipe, so that `ps` cannot show them.
fetch() {
  local roles=meta-data/iam/security-credentials/ session role json
  session="X-aws-ec2-metadata-token: $(metadata api/token -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60')" &&
    role=$(metadata "$roles" -H "$session") &&
    json=$(metadata "$roles$role" -H "$session") &&
    printf '%s = "%s"\n' \
      user "$(credential AccessKeyId "$json"):$(credential SecretAccessKey "$json")" \
      header "x-amz-security-token: $(credential Token "$json")" |
    curl -fsSL --connect-timeout 20 --retry 6 --retry-delay 10 --config - --aws-sigv4 "aws:amz:$S3_REGION:s3" \
      -o "$2" "https://s3.$S3_REGION.amazonaws.com/${1#s3://}"
}
