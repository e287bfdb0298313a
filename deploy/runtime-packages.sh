#!/bin/sh
# Names the Debian packages that hold a program's shared libraries.
set -eu

# dpkg knows a library under /lib or /usr/lib, whichever its package chose.
ldd "$1" | awk '$2 == "=>" { print "*/lib/*/" $1 }' |
  xargs dpkg-query --search | cut -d: -f1 | sort -u
