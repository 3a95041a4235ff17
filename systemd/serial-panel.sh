#!/bin/sh
# Joins a bridge alert panel on a serial port to the daemon, which needs panel.nmea = true.
#
#   serial-panel.sh /dev/ttyUSB0 VESSEL_ID [options for mosquitto_sub and mosquitto_pub]
set -eu
port=$1 root=keelwatch/$2
shift 2
password=$(cat "${KEELWATCH_PASSWORD_FILE:-/etc/keelwatch/bridge.password}")
exec 3<>"$port"
stty "${BAUD:-4800}" raw -echo clocal <&3

# Anybody can read a command line, so the clients take the account from their settings files.
XDG_CONFIG_HOME=$(mktemp -d)
export XDG_CONFIG_HOME
printf -- '-u bridge\n-P %s\n' "$password" |
  tee "$XDG_CONFIG_HOME/mosquitto_pub" >"$XDG_CONFIG_HOME/mosquitto_sub"

mosquitto_pub "$@" -q 1 -t "$root/cmd/nmea" -l <&3 &
inbound=$!
mosquitto_sub "$@" -q 1 -t "$root/out/nmea" -N >&3 &
trap 'rm -r "$XDG_CONFIG_HOME"; kill $inbound $!' EXIT
trap exit TERM INT
wait
