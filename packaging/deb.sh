#!/bin/bash
# Packs what "make install" installs, for the PostgreSQL that PG_CONFIG names.
# Usage: deb.sh VERSION DIRECTORY
set -euo pipefail
umask 022

version=$1
output=$(realpath "$2")
major=$("$PG_CONFIG" --version | grep -oE '[0-9]+' | head -n 1)
package=postgresql-$major-lww-sink

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/$package
docs=$root/usr/share/doc/$package

make --silent PG_CONFIG="$PG_CONFIG" DESTDIR="$root" install
mkdir -p "$root/DEBIAN" "$root/usr/bin" "$docs"
cp -R README.md CHANGELOG.md docs "$docs"
cp LICENSE "$docs/copyright"
programs=("$root$("$PG_CONFIG" --pkglibdir)/lww_sink.so" "$root$("$PG_CONFIG" --bindir)/lww_relay")
strip --strip-debug "${programs[@]}"
ln -s "$("$PG_CONFIG" --bindir)/lww_relay" "$root/usr/bin/lww_relay"

# It insists on a source package's control file, and reads nothing there.
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "${programs[@]}")

# The packages of two major versions must both be installed for pg_upgrade, and share that link.
cat >"$root/DEBIAN/control" <<END
Package: $package
Version: $version-1
Architecture: $(dpkg --print-architecture)
Maintainer: The lww_sink developers
Section: database
Priority: optional
Installed-Size: $(du -sk "$root" | cut -f 1)
Depends: postgresql-$major, ${libraries#shlibs:Depends=}
Replaces: $(printf 'postgresql-%s-lww-sink\n' 15 16 17 18 | grep -vx "$package" | paste -sd ,)
Description: Kafka into PostgreSQL tables, in any order
 Background workers consume Kafka into ordinary tables, with last-writer-wins
 on a version and versioned tombstones. lww_relay feeds the same tables from
 RabbitMQ, SQS and files.
END
dpkg-deb --root-owner-group --build "$root" "$output"
