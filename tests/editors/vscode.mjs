// Uses the extension in code-server as a person would. Prints what it saw as JSON.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const { url, project, playwright, browserPath, marker, hold, storage, screenshot, failure } = JSON.parse(
  process.argv[2],
);
const { chromium } = createRequire(import.meta.url)(playwright);

const QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"].map((each) => `--disable-${each}`);
const browser = await chromium.launch({ executablePath: browserPath, args: QUIET });
const page = await browser.newPage({ viewport: { width: 1040, height: 700 }, deviceScaleFactor: 1.5 });
page.setDefaultTimeout(Number(process.env.WILLRAISE_PATIENCE ?? 240_000));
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

const seen = { commands: [], copies: {} };
const toast = (text) => page.locator(".notification-toast", { hasText: text });
const press = (where, name) => where.getByRole("button", { name, exact: true }).click();
const closeTab = () => page.locator(".tab.active").click({ button: "middle" });
const copies = () => (existsSync(storage) ? readdirSync(storage).length : 0);

async function command(title) {
  seen.commands.push(title);
  await pick(`>${title}`, title);
}

async function open(name) {
  await pick(name, name);
  await page.locator(".tab.active", { hasText: name }).waitFor();
}

async function until(condition) {
  for (let tries = 0; !condition(); tries++) {
    if (tries === 1200) {
      throw new Error(`Never true: ${condition}`);
    }
    await page.waitForTimeout(100);
  }
}

/** Waits until Problems has so many errors, and no warning. */
const problems = (count) =>
  page.locator('[id="status.problems"]', { hasText: new RegExp(`^\\s*${count}\\s+0\\s*$`) }).waitFor();

/** Cancels an installation once it has begun to write, and gives the number of copies left. */
async function cancelInstalling(before) {
  await until(() => copies() > before);
  await press(toast("Installing willraise"), "Cancel");
  await until(() => copies() <= before);
  return copies();
}

async function takeQuickFix(title) {
  await page.keyboard.press("Control+Period");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: title }).waitFor();
  await page.keyboard.press("Enter");
  await error.waitFor({ state: "detached" });
}

async function readAReadme() {
  await page.goto(`${url}?folder=${encodeURIComponent(project)}`);
  await page.locator(".explorer-item", { hasText: "README.md" }).dblclick();
  await status("willraise: not installed").waitFor();
  // This answer comes after any prompt that the README would have brought.
  await command("willraise: Fetch Sources of Missing Libraries");
  await toast("isn't running").waitFor();
  seen.promptsForAReadme = await toast("was not found").count();
  await command("Notifications: Clear All Notifications");
}

async function installWithoutTrust() {
  await page.locator(".explorer-item", { hasText: "serve.py" }).dblclick();
  await press(toast("was not found"), "Install");
  seen.copies.cancelled = await cancelInstalling(0);
  await status("willraise: not installed").click();
  await error.waitFor();
  await status("sglang").waitFor();
  seen.copies.installed = copies();
  seen.status = await textOf(status("sglang"));
  seen.ranWithoutTrust = existsSync(marker);
}

async function cancelARepair() {
  await command("willraise: Install Server");
  seen.copies.repairCancelled = await cancelInstalling(1);
  await command("willraise: Restart Server");
  await error.waitFor({ state: "detached" });
  await error.waitFor();
}

async function trust() {
  await command("Manage Workspace Trust");
  await page.getByRole("button", { name: /^Trust/ }).first().click();
  await status("Restricted Mode").waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await until(() => existsSync(marker));
  await open("serve.py");
  await status("sglang").waitFor();
  await error.waitFor();
}

async function followTheInterpreter() {
  await command("Select Next Mock Interpreter");
  await status("sglang not found").waitFor();
  await page.locator(".squiggly-warning").first().waitFor();
  seen.offer = await textOf(toast("sglang is not in"));
  await press(toast("sglang is not in"), "Not now");
  await open("train.py");
  await status("willraise: Python").waitFor();
  seen.statusOfAScript = await textOf(status("willraise: Python"));
  await open("serve.py");
}

async function fetchSources() {
  writeFileSync(hold, "");
  await command("willraise: Fetch Sources of Missing Libraries");
  await until(() => existsSync(`${hold}.asked`));
  await press(toast("fetching sglang"), "Cancel");
  await toast("fetching sglang").waitFor({ state: "detached" });
  rmSync(hold);
  seen.statusAfterCancelling = await textOf(status("sglang"));
  await status("sglang not found").click();
  await error.waitFor();
  await status("fetched").waitFor();
  seen.statusAfterFetching = await textOf(status("fetched"));
  await command("Notifications: Clear All Notifications");
}

async function useAVariableInASetting() {
  const settings = `${project}/.vscode/settings.json`;
  writeFileSync(settings, JSON.stringify({ "willraise.python": "${workspaceFolder}/newer" }));
  await status("sglang 0.5.19+newer").waitFor();
  writeFileSync(settings, "{}");
  await command("Select Next Mock Interpreter");
  await status(/sglang [\d.]+\s*$/).waitFor();
  await error.waitFor();
}

/** Only serve.py has an error throughout. */
async function dropTheFindingsOfFilesThatGo() {
  await open("closed.py");
  await problems(2);
  await closeTab();
  await problems(1);
  await open("closed.py");
  await problems(2);
  await closeTab();
  await problems(1);

  await open("discarded.py");
  await pick(":4:56", "line 4");
  await page.keyboard.type("x");
  await problems(2);
  await command("View: Revert and Close Editor");
  await problems(1);

  await open("moved.py");
  await problems(2);
  await page.locator(".explorer-item", { hasText: "moved.py" }).click();
  await page.keyboard.press("F2");
  await page.locator(".explorer-item input").fill("renamed.py");
  await page.keyboard.press("Enter");
  await page.locator(".tab.active", { hasText: "renamed.py" }).waitFor();
  await error.waitFor();
  await problems(2);
  await page.locator(".explorer-item", { hasText: "renamed.py" }).click();
  await page.keyboard.press("Delete");
  await problems(1);
  await open("serve.py");
}

async function hoverAndFix() {
  await command("Toggle Primary Side Bar Visibility");
  await command("View: Close Other Editors in Group");
  await pick(":4:56", "line 4");
  await command("Show or Focus Hover");
  const hover = page.locator(".monaco-hover", { hasText: "not in" });
  seen.hover = await textOf(hover);
  await page.screenshot({ path: screenshot });
  await hover.locator("a.code-link").click();
  const rendered = page.frameLocator("iframe.webview").frameLocator("#active-frame").locator("body");
  await rendered.getByText("What it means").waitFor();
  seen.page = await textOf(rendered);
  await closeTab();
  await open("serve.py");
  await takeQuickFix('Use "w13"');
  await page.keyboard.press("Control+s");
  await page.locator(".tab.dirty").waitFor({ state: "detached" });
}

async function fixANotebook() {
  await open("book.ipynb");
  await error.waitFor();
  const cell = page.locator(".notebook-editor .view-lines", { hasText: "weight_prefix" });
  await cell.getByText('"W13"').click();
  await takeQuickFix('Use "w13"');
  seen.cell = await textOf(cell);
}

async function fixAndCompleteAScript() {
  await open("run.sh");
  await error.waitFor();
  await pick(":1:25", "line 1");
  await takeQuickFix("fast");
  seen.script = await textOf(page.locator(".view-lines", { hasText: "train.py" }));
  await page.keyboard.press("End");
  await page.keyboard.type(" --method ");
  await page.keyboard.press("Control+Space");
  const suggestions = page.locator(".suggest-widget .monaco-list-row .label-name");
  await suggestions.getByText("fp8").waitFor();
  seen.completions = await suggestions.allInnerTexts();
  await page.keyboard.press("Enter");
  await pick(":1:32", "line 1");
  await command("Show or Focus Hover");
  await page.locator(".monaco-hover li").first().waitFor();
  seen.helpItems = await page.locator(".monaco-hover li").allInnerTexts();
  await command("willraise: Show Log");
  await page.locator(".panel .view-lines", { hasText: /\[info\]/ }).waitFor();
  await status("willraise: Python").waitFor();
}

const steps = [
  readAReadme,
  installWithoutTrust,
  cancelARepair,
  trust,
  followTheInterpreter,
  fetchSources,
  useAVariableInASetting,
  dropTheFindingsOfFilesThatGo,
  hoverAndFix,
  fixANotebook,
  fixAndCompleteAScript,
];
try {
  for (const step of steps) {
    console.error(`${step.name} (${Math.round(performance.now() / 1000)} s)`);
    await step();
  }
  console.log(JSON.stringify(seen));
} catch (problem) {
  await page.screenshot({ path: failure });
  console.error(`The screen at the failure is in ${failure}`);
  throw problem;
} finally {
  await browser.close();
}
