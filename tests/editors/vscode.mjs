// Uses the extension in code-server as a person would. Prints what it saw as JSON.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";

const { url, project, playwright, browserPath, marker, screenshot, failure } = JSON.parse(process.argv[2]);
const { chromium } = createRequire(import.meta.url)(playwright);

const browser = await chromium.launch({ executablePath: browserPath, args: ["--disable-gpu"] });
const page = await browser.newPage({ viewport: { width: 1040, height: 700 }, deviceScaleFactor: 1.5 });
page.setDefaultTimeout(240_000);
await page.route(
  (address) => address.origin !== new URL(url).origin,
  (route) => route.abort(),
);

const error = page.locator(".squiggly-error").first();
const status = (text) => page.locator(".statusbar-item", { hasText: text }).first();
const textOf = async (locator) => (await locator.innerText()).replaceAll("\u00a0", " ").trim();

async function pick(typed, expected) {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(typed);
  await page.locator(".quick-input-list .monaco-list-row.focused", { hasText: expected }).waitFor();
  await page.keyboard.press("Enter");
}

const command = (title) => pick(`>${title}`, title);
const open = (name) => pick(name, name);

async function takeQuickFix(title) {
  await page.keyboard.press("Control+Period");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: title }).waitFor();
  await page.keyboard.press("Enter");
  await error.waitFor({ state: "detached" });
}

async function installWithoutTrust(seen) {
  await page.goto(`${url}?folder=${encodeURIComponent(project)}`);
  await page.locator(".explorer-item", { hasText: "serve.py" }).dblclick();
  await status("willraise: not installed").waitFor();
  await page.locator(".notification-toast").getByRole("button", { name: "Install", exact: true }).click();
  await error.waitFor();
  await status("sglang").waitFor();
  seen.status = await textOf(status("sglang"));
  seen.ranWithoutTrust = existsSync(marker);
}

async function trust() {
  await command("Manage Workspace Trust");
  await page.getByRole("button", { name: /^Trust/ }).first().click();
  await status("Restricted Mode").waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  for (let tries = 0; tries < 600 && !existsSync(marker); tries++) {
    await page.waitForTimeout(100);
  }
  await status("sglang").waitFor();
  await open("serve.py");
  await error.waitFor();
}

async function followTheInterpreter(seen) {
  await command("Select Next Mock Interpreter");
  await status("sglang not found").waitFor();
  await page.locator(".squiggly-warning").first().waitFor();
  const offer = page.locator(".notification-toast", { hasText: "sglang is not in" });
  seen.offer = await textOf(offer);
  await offer.getByRole("button", { name: "Not now" }).click();
  await command("Select Next Mock Interpreter");
  await error.waitFor();
}

async function hoverAndFix(seen) {
  await command("Toggle Primary Side Bar Visibility");
  await pick(":4:56", "line 4");
  await command("Show or Focus Hover");
  const hover = page.locator(".monaco-hover", { hasText: "not in" });
  seen.hover = await textOf(hover);
  await page.screenshot({ path: screenshot });
  await page.keyboard.press("Escape");
  await takeQuickFix('Use "w13"');
  await page.keyboard.press("Control+s");
  await page.locator(".tab.dirty").waitFor({ state: "detached" });
}

async function fixANotebook(seen) {
  await open("book.ipynb");
  await error.waitFor();
  const cell = page.locator(".notebook-editor .view-lines", { hasText: "weight_prefix" });
  await cell.getByText('"W13"').click();
  await takeQuickFix('Use "w13"');
  seen.cell = await textOf(cell);
}

async function fixAScriptAfterARestart(seen) {
  await command("willraise: Restart Server");
  await open("run.sh");
  await error.waitFor();
  await pick(":1:25", "line 1");
  await takeQuickFix("fast");
  seen.script = await textOf(page.locator(".view-lines", { hasText: "train.py" }));
  await command("willraise: Show Log");
  await page.locator(".panel .view-lines", { hasText: /\[info\]/ }).waitFor();
}

const steps = [installWithoutTrust, trust, followTheInterpreter, hoverAndFix, fixANotebook, fixAScriptAfterARestart];
try {
  const seen = {};
  for (const step of steps) {
    console.error(step.name);
    await step(seen);
  }
  console.log(JSON.stringify(seen));
} catch (problem) {
  await page.screenshot({ path: failure });
  console.error(`The screen at the failure is in ${failure}`);
  throw problem;
} finally {
  await browser.close();
}
