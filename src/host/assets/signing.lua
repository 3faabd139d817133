-- A site can write any From, but Platen sets the envelope's sender to one of the site's own domains. So a message is
-- signed only if the two agree. Platen puts the table has_key before this.
local name = string.lower(odkim.get_fromdomain(ctx) or "")
local sender = string.lower(odkim.get_mtasymbol(ctx, "{mail_addr}") or "")
if name == string.match(sender, "@([^@]*)$") then
  while name ~= nil and not has_key[name] do
    name = string.match(name, "^[^.]*%.(.*)$")
  end
  if name ~= nil then
    odkim.sign(ctx, name)
  end
end
return nil
