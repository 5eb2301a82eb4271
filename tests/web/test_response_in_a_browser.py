from playwright.sync_api import expect
from support import store_histories
from support.browser import enter
from support.cancer import BASELINE, REGROWING, RESPONDING, scans
from support.workspace import serving


def test_a_person_sees_the_disagreement_changes_the_targets_and_undoes_it(page):
    store_histories(P1=scans(BASELINE, RESPONDING, REGROWING))
    with serving() as client:
        enter(page, client)
        page.goto(f"{client.base_url}patient?id=P1")
        panel = page.locator(".response")
        sums = panel.get_by_role("row", name="Sum").first.get_by_role("cell")
        expect(panel).to_contain_text("The report of 27 May 2024 states stable disease.")
        expect(panel.get_by_role("row", name="Worked out")).to_contain_text("PD differs from the report")
        expect(panel.get_by_role("img")).to_have_accessible_name(
            "Sums of the targets: 80 mm on 8 Jan 2024; 40 mm on 18 Mar 2024; 50 mm on 27 May 2024"
        )
        panel.get_by_role("button", name="26 mm").click()
        expect(page.locator(".quoted")).to_contain_text("26 mm in segment 7")

        panel.get_by_role("button", name="Take out of the targets: liver segment VII").click()
        expect(sums).to_have_text(["42 mm", "20 mm", "24 mm"], timeout=30_000)
        page.get_by_role("button", name="Add a target…").click()
        page.get_by_label("Lesion").select_option(label="liver segment V metastasis, at first 12 mm")
        page.get_by_role("button", name="Add", exact=True).click()
        expect(sums).to_have_text(["54 mm", "31 mm", "35 mm"], timeout=30_000)
        page.get_by_role("button", name="Undo: Made").click()
        expect(sums).to_have_text(["42 mm", "20 mm", "24 mm"], timeout=30_000)
        page.get_by_role("button", name="Set a baseline…").click()
        page.get_by_label("The exam that later ones").select_option("R2")
        page.get_by_role("button", name="Set", exact=True).click()
        expect(panel).to_contain_text("The baseline is 18 Mar 2024, as a person chose it", timeout=30_000)
