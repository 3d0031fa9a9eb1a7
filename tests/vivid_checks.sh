# shellcheck shell=bash
# Runs inside the machine that scripts/test-vivid boots.
set -ex
export PATH=/tmp:/usr/bin OCL_ICD_VENDORS=/tmp/none
mkdir /tmp/none
cd /tmp

lumafuse devices | tee list
# vivid offers its larger sizes only at lower rates.
grep -q '/dev/video0 .*640x360 .* at 30 fps' list

lumafuse /dev/video0 --size 320x180 --frames 10 -f gray -o small.y4m --stats stats.json
head -n 1 small.y4m | grep 'W320 H180 F30:1'
grep -q '"frames": 10,' stats.json

lumafuse /dev/video0 --size 123x45 --headless 2>&1 | grep '640x360 at 30 fps'
lumafuse /dev/video1 --headless 2>&1 | grep 'does not capture video'

grep '/dev/video40 .*a virtual camera' list
lumafuse --frames 1 -o /dev/video0 2>&1 | grep 'takes no video'
lumafuse /dev/video0 --size 320x180 -f fill=white --output-size 162x -o /dev/video40 &
until lumafuse devices | grep '/dev/video40 .*162x92 yuv420p'; do sleep 1; done
ffmpeg -v error -f v4l2 -i /dev/video40 -frames:v 3 -f rawvideo seen.yuv
test "$(od -An -v -tu1 -w1 seen.yuv | uniq -c | xargs)" = "$(printf '14904 235 7452 128 %.0s' 1 2 3 | xargs)"
lumafuse --frames 1 -o /dev/video40 2>&1 | grep 'takes no video'
kill $!
wait $!

lumafuse /dev/video0 --size 320x180 -o long.y4m 2>messages &
until compgen -G '.lumafuse-*'; do sleep 1; done
lumafuse /dev/video0 --size 320x180 --headless 2>&1 | grep busy
echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind
wait $! && exit 1
grep unplugged messages
test -s long.partial.y4m

set +x
echo all camera checks passed
