# shellcheck shell=bash
# Background servers that never outlive the script that started them.

servers=()

# start_server COMMAND...: runs it in the background. The kernel ends it if this script is killed outright.
# It gets a session of its own, so that Ctrl-C reaches only the script, which then stops things in order.
start_server() {
  setsid setpriv --pdeathsig TERM "$@" &
  servers+=($!)
}

# Stops the servers, last started first, so that none loses what it depends on.
stop_servers() {
  local i
  # A second Ctrl-C must not cut the clean-up short.
  trap '' INT TERM HUP PIPE
  for ((i = ${#servers[@]} - 1; i >= 0; i--)); do
    kill "${servers[i]}" 2>/dev/null || true
    wait "${servers[i]}" 2>/dev/null || true
  done
  servers=()
}

servers_alive() {
  local pid
  for pid in "${servers[@]}"; do
    kill -0 "$pid" 2>/dev/null || return 1
  done
}

# wait_until COMMAND...: waits for it to succeed. Fails when a server ends, or after about two minutes.
wait_until() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    if ! servers_alive || ((SECONDS > deadline)); then
      return 1
    fi
    sleep 0.03
  done
}

# claim_port PORT: prints the port if it is free on loopback, or any free one for 0. Fails if it is taken.
# Caddy cannot be left to find out, because it shares a port with another Caddy without a word.
claim_port() {
  # shellcheck disable=SC2016  # PHP's variables, not the shell's.
  php8.2 -n -r '
    $socket = @stream_socket_server("tcp://127.0.0.1:$argv[1]") or exit(1);
    echo explode(":", stream_socket_get_name($socket, false))[1];' "$1"
}
