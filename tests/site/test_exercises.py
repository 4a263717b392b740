"""An exercise, answered in the page."""

from playwright.sync_api import expect

from book._tools.visit import Visit, edit_cell, run_cell


def test_an_exercise_is_answered_wrongly_and_then_rightly_on_a_phone_and_on_a_desktop(browser, site):
    with Visit(browser, site.url, reduced_motion="reduce") as visit:
        visit.open("book/foundations.html")
        exercise = visit.page.locator("section.exercise").nth(2)
        cell = exercise.locator("[data-cell]").first
        verdict = cell.locator(".cell-result pre")
        for width in 375, 1280:
            visit.page.set_viewport_size({"width": width, "height": 800})
            for tau, said in [
                ("(3, 1)", "✗ tau: legal, but 3 steps slower than the best. Right so far: legal."),
                ("(2, 1)", "✓ Correct: legal, tau, latency."),
            ]:
                edit_cell(cell, f'check("foundations 3", legal=False, tau={tau}, latency=10)')
                run_cell(cell)
                expect(cell).to_have_attribute("data-cell", "done")
                expect(verdict).to_have_text(said)
                assert verdict.evaluate("text => text.scrollWidth <= text.clientWidth")
        assert exercise.locator("details.solution[open]").count() == 0
        assert visit.problems == []
