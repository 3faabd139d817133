// Signing in to a hosted site without a browser.

/** The `Cookie` header that a browser would send after this response. */
export function cookiesOf(response) {
  return response.headers
    .getSetCookie()
    .map((line) => line.split(';')[0])
    .join('; ');
}

/** Sends the sign-in form. Gives the cookies, or null if WordPress refused. */
export async function signIn(site, user = site.adminUser, password = site.adminPassword) {
  const body = new URLSearchParams({ log: user, pwd: password });
  const response = await site.fetch('/wp-login.php', { method: 'POST', body });
  return response.status === 302 ? cookiesOf(response) : null;
}

/** The login of the user whom the dashboard lets in with these cookies, or null. */
export async function userOf(site, cookie) {
  const page = await site.fetch('/wp-admin/profile.php', { headers: { cookie } });
  return /id="user_login" value="([^"]+)"/.exec(await page.text())?.[1] ?? null;
}
