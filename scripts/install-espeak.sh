#!/bin/sh
# Install espeak-ng, which pronounces languages other than English, unless it is there. Run by `make`.
set -eu
. "$(dirname "$0")/apt.sh"

if has espeak-ng; then exit; fi
echo "Installing espeak-ng" >&2
# English does without it, so a failure here stops nothing.
if has_apt; then
    from_apt espeak-ng && exit
elif has brew; then
    brew install espeak-ng && exit
fi
echo "espeak-ng was not installed: most languages other than English will need it, or a lexicon" >&2
