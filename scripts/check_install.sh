#!/usr/bin/env bash
# Installs the trainer and the Python package in every supported way, and uses each outside the checkout.
# It checks the last commit. Name ways to run only those: path git crate wheel pip-git.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

# One build of Burn serves them all.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$checkout/target}"

try_trainer() {
    "$1" --version
    "$1" eval --agent pretrained --opponent threatening:0.5
    { "$1" run configs/stage4_threeway.toml 2>&1 || true; } | grep 'trainer init'
    "$1" init
    "$1" run configs/stage4_threeway.toml --set budget.updates=10 --set evaluation.games=4 2>/dev/null
    "$1" eval --opponent threatening:0.5
}

use_trainer() {
    cargo install --quiet --locked --root "$PWD" "$@"
    try_trainer bin/trainer
}

use_package() {
    python3 -m venv python
    python/bin/pip install --quiet "$1"
    python/bin/python -c '
import boardgym, gymnasium
print(gymnasium.make("boardgym/Connect4-v0").reset(seed=0)[0].shape, boardgym.solve("aggression:2x2")["winner"])'
    try_trainer python/bin/trainer
}

ways=("$@")
[ $# -gt 0 ] || ways=(path git crate wheel pip-git)
for way in "${ways[@]}"; do
    echo "== $way"
    mkdir "$scratch/$way" && cd "$scratch/$way"
    case "$way" in
    path) use_trainer --path "$checkout" ;;
    git) use_trainer --git "file://$checkout" boardgym ;;
    crate)
        cargo package --quiet --no-verify --manifest-path "$checkout/Cargo.toml" --target-dir packaged
        tar -xzf packaged/package/boardgym-*.crate
        use_trainer --path boardgym-*/
        ;;
    wheel)
        MATURIN_PEP517_ARGS="--features gpu" python3 -m pip wheel --quiet --no-deps "$checkout/python"
        use_package boardgym-*-abi3-*.whl
        ;;
    pip-git) use_package "git+file://$checkout#subdirectory=python" ;;
    *) echo "unknown way: $way" >&2 && exit 2 ;;
    esac
done
echo "All of them work."
