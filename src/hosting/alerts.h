// Alerts, which are posted to the webhook of the setting alertWebhook.
#pragma once

#include "hosting/platform.h"

namespace platen::hosting {

/// Stores one for delivery, if there is a webhook. It never throws.
void raise_alert(const Platform& platform, const std::string& event, const std::string& site_slug,
                 const std::string& message);

/// Probes a site. Two failures in a row raise an alert, and so does the recovery.
void watch_uptime(const Platform& platform, const Site& site, const Cancelled& cancelled);

std::optional<Millis> next_alert_at(const Platform& platform);
/// In order. One that the webhook does not take is tried again for a day.
void deliver_alerts(const Platform& platform, const Cancelled& cancelled);

}  // namespace platen::hosting
