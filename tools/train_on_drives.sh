#!/usr/bin/env bash
# Trains the small StreamRig on simulated drives, and scores it beside the sparse odometry in two other towns.
# Usage: tools/train_on_drives.sh FOLDER [flags of anyrig train streamrig]
set -euo pipefail
anyrig=$(realpath "$(dirname "$0")/../build/bin/anyrig")
mkdir -p "$1"
cd "$1"
shift

# A stereo pair with few more pixels than the network sees.
lens='camera_model: pinhole, intrinsics: [200, 200, 159.5, 111.5], resolution: [320, 224]'
lens+=', distortion_model: none, distortion_coeffs: []'
cat > rig.yaml <<END
cam0: {$lens}
cam1: {$lens, T_cn_cnm1: [[1, 0, 0, -0.54], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}
END

for seed in {1..8} 101 102; do
  if [ ! -d "drive$seed" ]; then
    "$anyrig" simulate -o rendering --overwrite --rig rig.yaml --seed "$seed" --length 400 --format pgm > /dev/null
    mv rendering "drive$seed"
  fi
done

[ -f model/model.safetensors ] || "$anyrig" train streamrig drive{1..7} --validate drive8 -o model "$@"

for drive in drive101 drive102; do
  run=("$anyrig" run "$drive" --odometry-only --overwrite)
  "${run[@]}" -o "$drive-streamrig" --odometry streamrig --model model
  "${run[@]}" -o "$drive-sparse"
  for odometry in streamrig sparse; do
    echo "$drive, $odometry:"
    "$anyrig" eval "$drive-$odometry/trajectory.tum" "$drive/truth.tum"
  done
done
