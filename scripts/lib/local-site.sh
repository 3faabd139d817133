# shellcheck shell=bash
# The site named "local" that scripts/run keeps in $state. Each way to start it sets site_url and password_file.
# Needs common.sh, processes.sh and $platen, the command.

# json_field NAME: prints that field of the JSON object on standard input.
json_field() {
  # shellcheck disable=SC2016  # PHP's variables, not the shell's.
  php8.2 -n -r 'echo json_decode(stream_get_contents(STDIN), true)[$argv[1]] ?? "";' "$1"
}

# site_field NAME: prints nothing if there is no such site.
site_field() {
  { "${platen[@]:?}" api GET /api/sites/local 2>/dev/null || true; } | json_field "$1"
}

# Platen removes, as it starts, a site whose creation or deletion was cut short.
site_is_settled() {
  [[ ! $(site_field status) =~ provisioning|deleting ]]
}

site_is_idle() {
  [[ $("${platen[@]}" api GET '/api/jobs?siteSlug=local&status=queued,running' | json_field total) == 0 ]]
}

# save_password FIELD COMMAND...: keeps a field of the command's answer, for the next run to print.
save_password() {
  (umask 077 && "${@:2}" | json_field "$1" >"$password_file")
}

start_hosted_site() {
  password_file=${state:?}/login-password
  forget_unhosted_site
  wait_until site_is_settled || die "The site \"local\" is still being made or deleted."
  case $(site_field kind) in
    '')
      save_password adminPassword "${platen[@]}" site create local --title 'Platen local site' \
        --admin-user admin --admin-email admin@example.test --json || die "The site could not be made."
      ;;
    hosted)
      say "Starting WordPress..."
      # The port may be new. Platen then queues a reconcile of its own, beside which a start would be refused.
      { "${platen[@]}" api POST /api/sites/reconcile-all --site local --wait && wait_until site_is_idle &&
        "${platen[@]}" api POST /api/sites/local/start --wait; } >/dev/null || die "WordPress did not start."
      ;;
    *) die "The name \"local\" is taken by a connected site. Free it with: ${platen[*]@Q} site disconnect local" ;;
  esac
  if [[ ! -s $password_file ]]; then
    save_password newPassword "${platen[@]}" api POST /api/sites/local/wp/users/reset-password '{"user":"admin"}'
  fi
  site_url=$(site_field url)
}

# Before Platen could host, scripts/run made its site with scripts/wordpress and connected it. Such a site goes on
# as it is: its address is in its content, and its changes can be undone only under its own record.
has_unhosted_site() {
  [[ -d $state/site/wordpress ]]
}

# start_unhosted_site PORT
start_unhosted_site() {
  say "Starting the WordPress in $state/site, which is connected and not hosted (see --help)..."
  start_server "${root:?}/scripts/wordpress" --dir "$state/site" --port "$1" >"$state/site.out"
  wait_until test -s "$state/site.out" || die "WordPress did not start."
  read -r site_url _ <"$state/site.out"
  password_file=$state/site/login-password

  # Connecting again brings the password up to date. A new port takes more, since a name belongs to one address.
  [[ -f $state/connected-url && $(<"$state/connected-url") == "$site_url" ]] || forget_unhosted_site
  "${platen[@]}" site connect "$site_url" --user admin --name local <"$state/site/application-password" >&2
  echo "$site_url" >"$state/connected-url"
}

forget_unhosted_site() {
  [[ -f $state/connected-url ]] || return 0
  "${platen[@]}" site disconnect local &>/dev/null || true
  rm "$state/connected-url"
}
