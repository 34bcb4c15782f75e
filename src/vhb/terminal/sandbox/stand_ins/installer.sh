#!/bin/bash
# Stands in for the installers that task scripts call, under each one's name. The sandbox has no network, so packages
# come from the programs under it and from `vhb prepare`.

make_environment() {
    local folder name
    mkdir -p "$1/bin" && folder=$(cd "$1" && pwd) || exit
    printf 'export VIRTUAL_ENV=%q PATH=%q:"$PATH"\ndeactivate() { :; }\n' "$folder" "$folder/bin" > "$1/bin/activate"
    for name in python python3; do ln -sf "$(< /opt/vhb/python-path)" "$1/bin/$name"; done
    ln -sf /opt/vhb/first/pip /opt/vhb/first/pip3 /opt/vhb/last/pytest "$1/bin/"
}

# A folder that is installed is imported from where it lies.
install_folders() {
    local word
    for word; do
        word=${word%%\[*}
        if [[ $word == [./]* ]] && [ -e "$word/pyproject.toml" -o -e "$word/setup.py" ]; then
            (cd "$word" && printf '%s\n' "$PWD" "$PWD/src") >> /opt/vhb/python/folders.pth
        fi
    done
}

# Sets `words` to the arguments after the leading options.
skip_options() {
    while [[ ${1-} == -* && $1 != -m ]]; do
        case $1 in
        --directory) cd "$2" && shift ;;
        -w | -p | --with | --with-requirements | --with-editable | --python | --from | --project | --extra | --group | \
            --index | --index-url | --extra-index-url | --default-index | --index-strategy | --prompt) shift ;;
        esac
        shift
    done
    words=("$@")
}

run_tool() {
    skip_options "$@"
    case ${words[0]} in
    -m | *.py) exec python3 "${words[@]}" ;;
    *) exec "${words[0]%%[@=]*}" "${words[@]:1}" ;;
    esac
}

case ${0##*/} in
curl | wget)
    if [[ $* == *astral.sh/uv*install.sh* ]]; then
        echo 'mkdir -p "$HOME/.local/bin" && : > "$HOME/.local/bin/env"'
        echo 'ln -sf /opt/vhb/first/uv /opt/vhb/first/uvx "$HOME/.local/bin/"'
    else
        PATH=${PATH//\/opt\/vhb\/first:/} exec "${0##*/}" "$@"
    fi
    ;;
pip | pip3) install_folders "$@" ;;
uvx) run_tool "$@" ;;
uv)
    case ${1-} in
    run) run_tool "${@:2}" ;;
    tool) [ "${2-}" != run ] || run_tool "${@:3}" ;;
    venv) skip_options "${@:2}" && make_environment "${words[0]:-.venv}" ;;
    init | add | sync) make_environment .venv ;;
    pip) install_folders "$@" ;;
    esac
    ;;
esac
