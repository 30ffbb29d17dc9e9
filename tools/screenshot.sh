#!/usr/bin/env bash
# Saves the top of a report as a picture. Without a browser that can, it says so and succeeds.
# Usage: tools/screenshot.sh report.html picture.png
set -euo pipefail

page=$(realpath "$1")
picture=$(realpath -m "$2")
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
flags=(--headless --hide-scrollbars --window-size=1280,746 --user-data-dir="$profile"
  --disable-background-networking --host-resolver-rules="MAP * ~NOTFOUND")
[[ $EUID != 0 ]] || flags+=(--no-sandbox) # Chromium's sandbox refuses to start as root

rm -f "$picture"
if browser=$(type -P chromium || type -P chromium-browser || type -P google-chrome); then
  timeout 60 "$browser" "${flags[@]}" --screenshot="$picture" "$page" &>/dev/null || true
fi
if [[ -s $picture ]]; then
  echo "A picture of the report is in $2."
else
  echo "No picture of the report was made: that takes Chromium or Chrome."
fi
