#!/bin/sh
# Stands in for a phone line. Every call is written to calls.log.
merchant=${1:?Usage: ./call.sh MERCHANT}
log="$(dirname "$0")/calls.log"
echo "$merchant" >>"$log"

case "$merchant:$(grep -cxF -- "$merchant" "$log")" in
acme:* | zenith:1)
  echo "$merchant: the line is busy, try again"
  exit 1
  ;;
zenith:*) echo "zenith: your order ships on Friday" ;;
orbit:*) echo "orbit: your order shipped yesterday" ;;
*)
  echo "$merchant: number not found"
  exit 1
  ;;
esac
