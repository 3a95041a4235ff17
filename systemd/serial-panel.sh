#!/bin/sh
# Joins a bridge alert panel on a serial port to the daemon, which needs panel.nmea = true.
#
#   serial-panel.sh /dev/ttyUSB0 VESSEL_ID [options for mosquitto_sub and mosquitto_pub]
set -eu
port=$1 root=keelwatch/$2
shift 2
exec 3<>"$port"
stty "${BAUD:-4800}" raw -echo clocal <&3
mosquitto_pub "$@" -q 1 -t "$root/cmd/nmea" -l <&3 &
inbound=$!
mosquitto_sub "$@" -q 1 -t "$root/out/nmea" -N >&3 &
trap 'kill $inbound $!' EXIT
trap exit TERM INT
wait
