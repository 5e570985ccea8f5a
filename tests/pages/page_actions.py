"""Uses a page in real Chromium as a person would."""

import pytest

pytest.importorskip("selenium")

from selenium.webdriver import ActionChains, Keys  # noqa: E402


def resize(browser, width, height):
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


def texts(page, selector):
    return [element.text for element in page.find_elements("css selector", selector)]


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def selection(page, chart="timeline"):
    return page.find_element("id", f"{chart}-selection").text


def tab_to(page, wanted):
    for _ in range(40):
        if page.switch_to.active_element.get_attribute("id") == wanted:
            return
        press(page, Keys.TAB)
    raise AssertionError(f"the keyboard does not reach {wanted}")


def point_at(page, x, y):
    """A share of the timeline's width, and pixels from its top."""
    canvas = page.find_element("id", "timeline")
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    width, height = canvas.size["width"], canvas.size["height"]
    return ActionChains(page).move_to_element_with_offset(
        canvas, int(width * (x - 0.5)), y - height // 2
    )


def span(page):
    return page.execute_script("return timeline.span")


def sees_selection(page):
    return page.execute_script("return timeline.isInView(timeline.selected)")


def check_nothing_sticks_out(page):
    page.execute_script("document.querySelectorAll('details').forEach((d) => (d.open = true))")
    wide = "return [...document.querySelectorAll('html, .scrolls, pre, table')]"
    wide += ".filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText.slice(0, 60))"
    assert page.execute_script(wide) == []


def clipboard_after_each_copy(page):
    """Clicks every Copy button, and reads the real clipboard after each."""
    page.execute_cdp_cmd("Browser.grantPermissions", {"permissions": ["clipboardReadWrite"]})
    page.execute_cdp_cmd("Emulation.setFocusEmulationEnabled", {"enabled": True})
    script = """(async () => {
      document.querySelectorAll("details").forEach((each) => (each.open = true));
      const copied = [];
      for (const button of document.querySelectorAll("button")) {
        if (button.textContent !== "Copy") continue;
        button.click();
        copied.push(button.textContent === "Copied" ? await navigator.clipboard.readText() : null);
      }
      return copied;
    })()"""
    options = {"userGesture": True, "awaitPromise": True, "returnByValue": True}
    return page.execute_cdp_cmd("Runtime.evaluate", {"expression": script, **options})["result"][
        "value"
    ]


def drawn_texts(page, chart):
    """Each text that the chart draws: its ink, the colour behind it, and where it lies."""
    return page.execute_script(
        f"const view = {chart};"
        """
        const { pen, canvas } = view;
        const drawn = [];
        view.write = (ink, text, left, y) => {
          pen.fillStyle = ink;
          const right = left + pen.measureText(text).width;
          drawn.push({ text, ink: pen.fillStyle, alpha: pen.globalAlpha, left, right, y });
        };
        view.draw();
        delete view.write;
        const { data, width } = pen.getImageData(0, 0, canvas.width, canvas.height);
        return drawn.map((each) => {
          const at = 4 * (Math.round(each.y) * width + Math.round(each.left));
          return { ...each, behind: [...data.slice(at, at + 4)] };
        });"""
    )
