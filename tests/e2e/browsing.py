"""Headless Chromium, and what its user sees and does."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TypeAlias

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from lab_api import find_binary, wait_for
from required import require

Browser: TypeAlias = webdriver.Chrome


def start_browser(profile: Path) -> Browser:
    require("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = find_binary("chromium")
    quiet = "disable-gpu disable-quic no-first-run disable-background-networking"
    quiet += " disable-component-update disable-sync disable-dev-shm-usage"
    for flag in ["headless", "window-size=1280,900", *quiet.split()]:
        options.add_argument(f"--{flag}")
    options.add_argument(f"--user-data-dir={profile}")
    if os.geteuid() == 0:  # Chromium does not start as root otherwise.
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(find_binary("chromedriver")), options=options)


def console_of(browser: Browser) -> list[str]:
    """Without Chromium's own start page, which remarks on a network that has only loopback."""
    logged = [entry["message"] for entry in browser.get_log("browser")]
    return [message for message in logged if not message.startswith("chrome://")]


def shown(browser: Browser, selector: str) -> list[str]:
    script = "return [...document.querySelectorAll(arguments[0])]"
    script += ".filter((each) => each.checkVisibility()).map((each) => each.innerText)"
    return list(browser.execute_script(script, selector))


def see(browser: Browser, selector: str, text: str = "") -> str:
    """Waits for a visible element that has `text`, and returns all of its text."""

    def probe() -> list[str]:
        return [each for each in shown(browser, selector) if text in each]

    return wait_for(f"{text!r} in {selector}", probe)[0]


def click(browser: Browser, selector: str) -> None:
    """In one step, so that no update can replace the element between finding and clicking it."""
    script = "const it = document.querySelector(arguments[0]); it?.focus(); it?.click();"
    script += "return it !== null"
    wait_for(selector, lambda: bool(browser.execute_script(script, selector)))


def press(browser: Browser, *keys: str) -> None:
    webdriver.ActionChains(browser).send_keys(*keys).perform()
