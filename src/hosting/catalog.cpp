#include "hosting/catalog.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/files.h"
#include "base/pattern.h"
#include "host/archives.h"

namespace platen::hosting {
namespace {

using store::number_in;
using store::text_in;

Plugin plugin_from(const store::Row& row) {
  return {number_in(row, "id"),        text_in(row, "kind"),    text_in(row, "slug"),
          text_in(row, "name"),        text_in(row, "version"), number_in(row, "is_default") != 0,
          number_in(row, "created_at")};
}

/// A field of a plugin's header, which WordPress looks for in the file's first 8 KB.
std::string header_field(std::string_view source, const std::string& name) {
  const Pattern line(R"((?m)^(?:[ \t]*<\?php)?[ \t/*#@]*)" + name + R"(:([^\r\n]*?)(?:\*/|\?>|\r|$))");
  return shorten(trim(line.find(valid_utf8(std::string(source.substr(0, 8192)))).value_or("")), 200);
}

Plugin plugin_in(std::string_view zip) {
  static const Pattern main_file(R"((\w[\w.-]*)/[^/]+\.php)");
  Plugin plugin{.kind = "zip"};
  host::look_into_zip(zip, [&](const std::string& path, std::string_view start) {
    const auto parts = main_file.groups(path);
    if (!parts || !plugin.name.empty()) return;
    plugin.slug = parts->front();
    plugin.name = header_field(start, "Plugin Name");
    plugin.version = header_field(start, "Version");
  });
  if (!plugin.name.empty()) return plugin;
  throw Error(400, "The zip holds no plugin: no FOLDER/FILE.php in it has a Plugin Name header.",
              "Zip the plugin's folder. If this is a bundle, upload the plugin's own zip from inside it.");
}

}  // namespace

std::vector<Plugin> Catalog::list() const {
  std::vector<Plugin> plugins;
  for (const auto& row : database_.run("SELECT * FROM catalog ORDER BY lower(name), id")) {
    plugins.push_back(plugin_from(row));
  }
  return plugins;
}

Plugin Catalog::get(std::int64_t id) const {
  const auto rows = database_.run("SELECT * FROM catalog WHERE id = $1", {id});
  if (!rows.empty()) return plugin_from(rows.front());
  throw Error(404, fmt::format("There is no plugin {} in the catalog.", id), "GET /api/plugins lists them.");
}

Plugin Catalog::add(const Plugin& plugin) {
  const auto rows = database_.run(
      "INSERT INTO catalog (kind, slug, name, version, is_default, created_at) VALUES ($1, $2, $3, $4, $5, "
      "$6) ON CONFLICT (slug) DO NOTHING RETURNING *",
      {plugin.kind, plugin.slug, plugin.name, plugin.version, plugin.is_default ? 1 : 0, now()});
  if (!rows.empty()) return plugin_from(rows.front());
  throw Error(409, fmt::format("{} is in the catalog already.", plugin.slug),
              "Edit it, or withdraw it first.");
}

Plugin Catalog::add_zip(std::string_view zip) {
  Plugin plugin = plugin_in(zip);
  database_.transaction([&] {
    plugin = plugin_from(database_
                             .run("INSERT INTO catalog (kind, slug, name, version, is_default, created_at) "
                                  "VALUES ('zip', $1, $2, $3, 0, $4) "
                                  "ON CONFLICT (slug) DO UPDATE SET kind = 'zip', version = $3 RETURNING *",
                                  {plugin.slug, plugin.name, plugin.version, now()})
                             .at(0));
    store_zip(plugin.id, zip);
  });
  return plugin;
}

void Catalog::save(const Plugin& plugin) {
  database_.run("UPDATE catalog SET name = $2, is_default = $3 WHERE id = $1",
                {plugin.id, plugin.name, plugin.is_default ? 1 : 0});
}

void Catalog::remove(const Plugin& plugin) {
  database_.run("DELETE FROM catalog WHERE id = $1", {plugin.id});
}

std::string Catalog::zip_of(const Plugin& plugin) const {
  const auto rows = database_.run("SELECT content FROM catalog_zips WHERE plugin_id = $1", {plugin.id});
  if (rows.empty())
    throw Error(409, fmt::format("The catalog has no zip of {}.", plugin.slug), "Upload it again.");
  return text_in(rows.front(), "content");
}

void Catalog::store_zip(std::int64_t id, std::string_view zip) {
  database_.run("INSERT INTO catalog_zips VALUES ($1, $2) ON CONFLICT (plugin_id) DO UPDATE SET content = $2",
                {id, store::Blob{zip}});
}

void Catalog::adopt_zips(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder)) return;
  database_.transaction([&] {
    for (const Plugin& plugin : list()) {
      const auto file = folder / fmt::format("{}.zip", plugin.id);
      if (std::filesystem::exists(file))
        store_zip(plugin.id, read_file(file, std::filesystem::file_size(file)));
    }
  });
  std::filesystem::remove_all(folder);
}

}  // namespace platen::hosting
