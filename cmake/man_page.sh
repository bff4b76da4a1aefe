#!/usr/bin/env bash
# man_page.sh PROGRAM OUTPUT: a manual page from the --help of a program and its subcommands.
set -euo pipefail
program=$1
name=$(basename "$program")

describe() {
  local help subcommand
  help=$("$program" "$@" --help)
  echo ".SH \"${name^^}${*:+ ${*^^}}\""
  echo .nf
  sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/^/\\\&/' <<<"$help"
  echo .fi
  sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p' <<<"$help" |
    while read -r subcommand; do describe "$@" "$subcommand"; done
}

mkdir -p "$(dirname "$2")"
{
  echo ".TH ${name^^} 1 \"\" \"$("$program" --version)\" rbc-pool"
  echo ".SH NAME"
  echo "$name \\- $("$program" --help | sed -n 1p)"
  describe
  echo '.SH "SEE ALSO"'
  echo "The guides in /usr/share/doc/rbc-pool."
} >"$2"
