#!/bin/sh
# Installs Keelwatch and its broker on a Debian box, and starts them. Run it as root, from a clone.
# Running it again upgrades, and keeps the settings and passwords.
#
#   systemd/install.sh VESSEL_ID [WHEELS]     with a folder of wheels, it needs no internet
set -eu
vessel=${1:?give the vessel id, such as aurora}
wheels=${2:+$(realpath "$2")}
case $vessel in *[!A-Za-z0-9_.-]*) echo "the vessel id must be letters, digits, _ . or -" >&2; exit 2;; esac
cd "$(dirname "$0")/.."
umask 022

# The box's own pip does the work, and only the modules that run are compiled: it saves 50 MB.
python3 -m venv --without-pip /opt/keelwatch
pip="python3 -m pip --python /opt/keelwatch/bin/python install -q --no-compile -c constraints.txt"
if [ -n "$wheels" ]; then
  $pip --no-index --find-links "$wheels" --force-reinstall keelwatch
else
  $pip .
fi
/opt/keelwatch/bin/keelwatch demo --headless --speed 200 >/dev/null 2>&1

mkdir -p /etc/keelwatch
[ -e /etc/keelwatch/keelwatch.toml ] ||
  sed "s/aurora/$vessel/" config/keelwatch.toml >/etc/keelwatch/keelwatch.toml
accounts=/etc/mosquitto/keelwatch.passwords
if [ ! -e $accounts ]; then
  install -m 600 /dev/null $accounts.new
  for role in sensors bridge agent; do
    (umask 077; python3 -c 'import secrets; print(secrets.token_hex(16))' >/etc/keelwatch/$role.password)
    echo "$role:$(cat /etc/keelwatch/$role.password)" >>$accounts.new
  done
  mosquitto_passwd -U $accounts.new
  chown mosquitto: $accounts.new
  mv $accounts.new $accounts
  install -m 644 config/mosquitto/ship.acl /etc/mosquitto/keelwatch.acl
  install -m 644 config/mosquitto/ship.conf /etc/mosquitto/conf.d/keelwatch.conf
fi

install -m 755 systemd/keelwatch.sh /usr/local/bin/keelwatch
install -m 644 systemd/keelwatch.service systemd/keelwatch-console.service /etc/systemd/system/
systemctl daemon-reload
systemctl enable -q keelwatch keelwatch-console
systemctl restart mosquitto keelwatch keelwatch-console
echo "Keelwatch is running. The console is at http://127.0.0.1:8080/"
