"""The main path in a second browser, with the host gone."""

from selenium.webdriver.support.wait import WebDriverWait

from tests.browser.using import KEPT_FOR_OFFLINE, LOG, PRICED, RATES, STATEMENT, USAGE


def wait_for(firefox, selector, texts):
    script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
    WebDriverWait(firefox, 30, 0.05).until(
        lambda _: firefox.execute_script(script, selector) == texts
    )


def test_a_paste_the_self_test_and_a_log_offline(firefox, host, tmp_path):
    firefox.execute_script(f"return ({KEPT_FOR_OFFLINE})()")
    host.stop()
    firefox.get(f"{host.url}index.html")
    verdict = firefox.find_element("css selector", "html[data-self-test]")
    assert verdict.get_attribute("data-self-test") == "pass"

    box = firefox.find_element("css selector", "textarea")
    assert box.accessible_name.lower().startswith("usage")
    box.clear()
    box.send_keys(USAGE)
    wait_for(firefox, "[data-bucket]", ["731", "9", "0", "7", "0"])

    files = {"log.jsonl": LOG, "rates.csv": RATES, "bill.csv": STATEMENT}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    chooser = firefox.find_element("css selector", "input[type=file]")
    chooser.send_keys("\n".join(str(tmp_path / name) for name in files))
    wait_for(firefox, "#log-headline .verdict", [PRICED])
    firefox.find_element("id", "to-reconcile").click()
    assert "agrees" in firefox.find_element("css selector", "#log-reconcile .verdict").text
