# Sourced by the other scripts: where the checkout and the development tools are.
HOIST_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
HOIST_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/hoist
HOIST_DEV_TOOLS=$HOIST_CACHE/dev
HOIST_LINT_TOOLS=$HOIST_CACHE/lint
export HOIST_ROOT HOIST_CACHE HOIST_DEV_TOOLS HOIST_LINT_TOOLS

if [[ -d ${HOIST_CORPUS:-} ]]; then
  HOIST_CORPUS=$(cd "$HOIST_CORPUS" && pwd)
  export HOIST_CORPUS
else
  unset HOIST_CORPUS
fi
