#!/bin/sh
# Make .venv from the lock file, and install the programs that are missing. Usage: set-up.sh run|docs|test|bench
set -eu
cd "$(dirname "$0")/.."
purpose=$1
python=${PYTHON:-python3}

have() { command -v "$1" >/dev/null 2>&1; }
say() { echo "morphcat: $*" >&2; }
is_root() { [ "$(id -u)" = 0 ]; }

apt_install() {
    say "installing the system package $1 with apt-get"
    if is_root; then sudo=; else sudo=sudo; fi
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1" >/dev/null
}

python_packages() {
    uv=$(command -v uv || echo .tools/bin/uv)
    if [ ! -x "$uv" ]; then
        say "fetching uv into .tools"
        "$python" -m pip install --quiet --disable-pip-version-check --target .tools uv
    fi
    case $purpose in
        run) groups=--no-default-groups ;;
        docs) groups="--no-default-groups --group=docs" ;;
        test) groups=--group=dev ;;
        bench) groups=--all-groups ;;
    esac
    [ -d .venv ] || say "installing the Python packages into .venv"
    "$uv" sync --quiet --frozen --inexact --compile-bytecode --python "$python" $groups
    # uv leaves out the project's own code. Where Python may not write bytecode, every command would compile it again.
    .venv/bin/python -m compileall -q morphcat morphology catalog migrations ingest jobs
}

postgresql() {
    .venv/bin/python -c 'from catalog.server.programs import installed; exit(not installed("postgres"))' && return
    [ "$purpose" = run ] || say "the tests need a PostgreSQL server"
    conda=$(command -v micromamba || command -v mamba || command -v conda || true)
    # Under root the server runs as the postgres account, which the system package makes.
    if have apt-get && { is_root || [ -z "$conda" ]; }; then
        apt_install postgresql
    elif [ -n "$conda" ]; then
        say "no PostgreSQL server found; installing conda-forge's into .venv/postgresql"
        "$conda" create --quiet --yes --prefix "$PWD/.venv/postgresql" --override-channels -c conda-forge postgresql
    elif have brew; then
        say "no PostgreSQL server found; installing Homebrew's"
        brew install postgresql@17
    else
        say "install a PostgreSQL server, 14 or later, and run this again"
        exit 1
    fi
}

browser() {
    have chromium || have chromium-browser || have google-chrome && return
    if [ -f /etc/debian_version ] && ! grep -qi ubuntu /etc/os-release; then
        apt_install chromium
    else
        say "installing Playwright's Chromium, for the test of the report"
        .venv/bin/playwright install chromium
    fi
}

# The tests check exports with these, and backups with the oldest and the newest PostgreSQL.
test_programs() {
    for program in stilts fitsverify; do
        have $program || ! have apt-get || apt_install $program
    done
    have pdflatex || ! have apt-get || apt_install texlive-latex-base
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 0
    # Under root a server runs as the postgres account, which may be unable to enter the clone.
    if is_root; then others=/opt/morphcat-tests; else others=$PWD/.tools; fi
    for major in 14 18; do
        [ -x "$others/postgresql-$major/bin/postgres" ] && continue
        say "installing conda-forge's PostgreSQL $major into $others"
        "$conda" create --quiet --yes --prefix "$others/postgresql-$major" --override-channels -c conda-forge \
            "postgresql=$major" >/dev/null
    done
}

source_extractor() {
    have source-extractor && return
    if have apt-get; then
        apt_install source-extractor
    else
        say "install Source Extractor, a peer in the benchmarks, as source-extractor and run this again"
        exit 1
    fi
}

python_packages
[ "$purpose" = docs ] || postgresql
case $purpose in
    test) browser; test_programs ;;
    bench) source_extractor ;;
esac
