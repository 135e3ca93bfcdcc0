"""A user at a real browser, who finds things by the words on the page.

Every page that they reach must fit the window, and name no flag, command or argument.
"""

import os
import re
import shutil

import pytest

from service.servers import eventually

webdriver = pytest.importorskip("selenium.webdriver", reason="Selenium is not installed")
from selenium.common import WebDriverException  # noqa: E402
from selenium.webdriver import ActionChains, Keys  # noqa: E402

TERMINAL = re.compile(r"(?<![\w-])--[a-z]|\bautoml [a-z]+ \d|`automl|, (pass|send) `?\w+[=`]")
FIND = """
const [words, kinds] = arguments;
const names = e => [e.ariaLabel, e.innerText, ...[...e.labels || []].map(label => label.innerText)];
return [...document.querySelectorAll(kinds)].find(
  e => e.checkVisibility() && names(e).some(name => name?.replace(/\\s+/g, " ").trim() === words));
"""
TABS_TO = """
const kinds = "a, button, input, select, textarea, summary, [tabindex]";
const stops = [...document.querySelectorAll(kinds)].filter(e => e.checkVisibility());
return stops.indexOf(arguments[0]) - stops.indexOf(document.activeElement);
"""
LEAVE = """
window.left = true;
// Back may find this page kept whole. The one with the choices then reloads, and others do not.
addEventListener("pageshow", () => window.left = !!document.getElementById("choices"));
"""
CHOOSE = """
const [list, place] = arguments;
list.selectedIndex = place;
list.dispatchEvent(new Event("change", {bubbles: true}));
"""
LOADED = """
if (window.left || document.readyState !== "complete" || !document.body.innerText) return null;
const root = document.documentElement;
return [document.body.innerText, root.scrollWidth - root.clientWidth, document.contentType];
"""


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"no {names[0]} on PATH: see .ci/run")


def chromium(downloads):
    options = webdriver.ChromeOptions()
    # The shell has no window to draw, and loads a page in half the time.
    options.binary_location = program("chromium-headless-shell", "chromium", "chromium-browser")
    options.accept_insecure_certs = True
    quiet = ["background-networking", "component-update", "gpu", "quic", "smooth-scrolling", "sync"]
    for flag in ["headless", "no-proxy-server", *(f"disable-{name}" for name in quiet)]:
        options.add_argument(f"--{flag}")
    # The driver ends only the script that starts Debian's shell, which then ends with this pipe.
    options.add_argument("--remote-debugging-pipe")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # it does not start as root otherwise
    driver = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
    saving = {"behavior": "allow", "downloadPath": str(downloads)}
    driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    return driver


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.accept_insecure_certs = options.enable_bidi = True
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("network.proxy.type", 0)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def resize(driver, width):
    """A window cannot be as narrow as a phone, but what it shows can."""
    if driver.name == "firefox":
        size = {"width": width, "height": 740}
        driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)
    else:
        size = {"width": width, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


class User:
    """With `keyboard`, they reach every control by Tab and never click."""

    def __init__(self, driver, downloads, keyboard):
        self.driver, self.downloads, self.keyboard = driver, downloads, keyboard
        self.text = ""  # of the page, as it was when they last looked

    def open(self, url):
        self.driver.get(str(url))
        self.look()

    def back(self):
        eventually(lambda: not self.texts("[aria-busy=true]"))
        self.driver.execute_script(LEAVE + "history.back()")
        self.look()

    def look(self):
        def loaded():
            try:
                return self.driver.execute_script(LOADED)
            except WebDriverException:  # between two pages
                return None

        self.text, too_wide, kind = eventually(loaded)
        assert (too_wide, kind) == (0, "text/html"), self.text
        assert not TERMINAL.search(self.text), self.text
        return self.text

    def wait_for(self, words):
        eventually(lambda: words in self.look(), lambda: self.text)

    def find(self, words, kinds="input, select, textarea"):
        """It waits, since a list is out of sight until the page's script fills it."""
        return eventually(
            lambda: self.driver.execute_script(FIND, words, kinds),
            lambda: f"No {words!r} in: {self.text}",
        )

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)"
        return self.driver.execute_script(script, selector)

    def value(self, label):
        """What a control shows."""
        script = "const e = arguments[0]; return e.type === 'checkbox' ? e.checked : "
        script += "e.selectedOptions ? e.selectedOptions[0].text : e.value"
        return self.driver.execute_script(script, self.find(label))

    def press(self, words):
        """A button or link that leads to another page."""
        control = self.find(words, "a, button")
        self.driver.execute_script(LEAVE)
        self._activate(control, Keys.ENTER)
        self.look()

    def unfold(self, words):
        self._activate(self.find(words, "summary"), Keys.ENTER)

    def tick(self, label):
        self._activate(self.find(label), Keys.SPACE)

    def type(self, label, text):
        self._activate(self.find(label), "")
        keys = ActionChains(self.driver, 0).key_down(Keys.CONTROL).send_keys("a")
        keys.key_up(Keys.CONTROL).send_keys(Keys.DELETE + text).perform()

    def options(self, label):
        script = "return [...arguments[0]].map(o => o.text)"
        return self.driver.execute_script(script, self.find(label))

    def choose(self, label, words):
        """It waits for the option, which the page's script may yet bring."""
        [(place, text), *_] = eventually(
            lambda: [each for each in enumerate(self.options(label)) if each[1].startswith(words)]
        )
        if self.keyboard:
            self._activate(self.find(label), Keys.HOME + Keys.DOWN * place)
            assert self.value(label) == text
        else:  # an open list is the system's, and out of a driver's reach
            self.driver.execute_script(CHOOSE, self.find(label), place)

    def attach(self, label, path):
        """The system's own dialog is out of a driver's reach."""
        self.find(label).send_keys(str(path))

    def download(self, words):
        for old in self.downloads.iterdir():
            old.unlink()
        self._activate(self.find(words, "a"), Keys.ENTER)

        def arrived():
            files = list(self.downloads.iterdir())
            whole = len(files) == 1 and re.fullmatch(r"run-[\w-]+\.\w+", files[0].name)
            return whole and files[0].stat().st_size and files[0]

        return eventually(arrived, self.look)

    def focus(self, control):
        for _ in range(3):  # Tab goes on from a link's #fragment, where nothing has the focus
            tabs = self.driver.execute_script(TABS_TO, control)
            if not tabs:
                return
            keys = ActionChains(self.driver, 0)
            if tabs < 0:
                keys.key_down(Keys.SHIFT).send_keys(Keys.TAB * -tabs).key_up(Keys.SHIFT)
            else:
                keys.send_keys(Keys.TAB * (tabs if self._has_focus() else 1))
            keys.perform()
        assert self.driver.switch_to.active_element == control

    def _has_focus(self):
        return self.driver.execute_script("return document.activeElement !== document.body")

    def _activate(self, control, keys):
        if self.keyboard:
            self.focus(control)
            ActionChains(self.driver, 0).send_keys(keys).perform()
        else:
            self._in_view(control).click()

    def _in_view(self, control):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", control)
        return control
