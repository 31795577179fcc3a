"""The page of brisk flame, as a reader uses it in Chromium."""

from pathlib import Path

from support.chromium import SHIFT, Chromium
from support.flames import (FIELDS, HOSTILE, HOSTILE_COMM, LONG_NAME, MS, NAMING, START, Story,
                            hostile, server)
from support.harness import TestCase, brisk
from support.perfdata import Event

TOP_MARGIN, ROW_HEIGHT = 8, 19


class FlamePage(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Chromium()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])
        self.assertEqual(self.browser.requests, [Path("flame.html").resolve().as_uri()])

    def open(self, recording, *arguments, **options):
        brisk("flame", *NAMING, "-i", recording, *arguments)
        self.browser.open("flame.html", **options)
        self.browser.wait_for("document.getElementById('status').textContent")

    def element(self, selector, then):
        return self.browser.evaluate(f"document.querySelector({selector!r}){then}")

    def text(self, selector):
        return self.element(selector, ".textContent")

    def rows(self, selector):
        return self.browser.evaluate(f"[...document.querySelectorAll('{selector} tr')].map("
                                     "row => [...row.cells].map(cell => cell.textContent))")

    def point(self, selector, across=0.5, down=10):
        box = self.element(selector, ".getBoundingClientRect().toJSON()")
        return box["x"] + across * box["width"], box["y"] + down

    def frame(self, depth, across):
        return self.point("#frames", across, TOP_MARGIN + (depth + 0.5) * ROW_HEIGHT)

    def name_at(self, depth, across):
        self.browser.hover(*self.frame(depth, across))
        return None if self.element("#tooltip", ".hidden") else self.text("#tooltip .name")

    def colour_at(self, depth, across):
        """Read from a copy, since Chromium remarks on a canvas that is often read."""
        return self.browser.evaluate(f"""{{
            const canvas = document.getElementById("frames");
            const pen = new OffscreenCanvas(1, 1).getContext("2d");
            pen.drawImage(canvas, -Math.round({across} * canvas.width),
                          -{TOP_MARGIN + depth * ROW_HEIGHT + 2});
            [...pen.getImageData(0, 0, 1, 1).data];
        }}""")

    def search(self, query):
        self.element("#graph", ".focus()")
        self.browser.press("/")
        self.browser.type(query)
        return self.text("#matched")

    def choose(self, selector, index):
        self.element(selector, ".focus()")
        self.browser.press(*["ArrowDown"] * index)

    def test_zoom_search_and_time_range(self):
        self.open(server().write())
        self.assertEqual(self.text("#status"), "100 ms · 100 samples")
        self.assertEqual([row[:2] for row in self.rows("#rows")],
                         [["40.00%", "40.00%"], ["30.00%", "50.00%"], ["30.00%", "30.00%"],
                          ["0.00%", "100.00%"], ["0.00%", "50.00%"]])
        self.assertEqual(self.name_at(2, 0.25), "parse")
        self.assertEqual(self.rows("#tooltip"), [["Total", "50.00%", "50.0 ms", "50 samples"],
                                                 ["Self", "30.00%", "30.0 ms", "30 samples"]])
        self.assertEqual([self.name_at(3, across) for across in (0.19, 0.21, 0.89, 0.91)],
                         [LONG_NAME, None, "walk", LONG_NAME])

        self.browser.click(*self.frame(2, 0.75))
        self.assertEqual(self.text("#status"), "zoomed to render, 50.00% · 100 ms · 100 samples")
        self.assertEqual([self.name_at(3, across) for across in (0.01, 0.79, 0.81)],
                         ["walk", "walk", LONG_NAME])
        self.browser.click(*self.frame(0, 0.5))

        # Neither recursion nor a match below a match counts twice.
        self.assertEqual(self.search("WALK"), "Matched 40.00% (40.0 ms)")
        self.assertEqual(self.search("/parse|push_b/"), "Matched 60.00% (60.0 ms)")
        self.assertEqual(self.search("/(/"), "Not a valid pattern")
        self.assertEqual(self.search("vector::push"), "Matched 30.00% (30.0 ms)")
        self.assertEqual(self.colour_at(3, 0.1), self.colour_at(3, 0.95))
        self.assertNotEqual(self.colour_at(3, 0.1), self.colour_at(3, 0.7))

        self.browser.drag(self.point("#timelines canvas", 0.205),
                          self.point("#timelines canvas", 0.595))
        self.assertEqual(self.text("#status"), "20 ms to 60 ms · 40.0 ms · 40 samples")
        self.assertEqual(self.text("#matched"), "Matched 50.00% (20.0 ms)")
        self.assertEqual([self.name_at(2, across) for across in (0.74, 0.76)], ["parse", "render"])
        self.browser.click(*self.point("#reset"))
        self.assertEqual(self.text("#status") + self.text("#matched"), "100 ms · 100 samples")

    def test_bottom_up_threads_and_events(self):
        self.open(server().write())
        self.browser.click(*self.point("#bottom-up"))
        self.assertEqual([self.name_at(1, across) for across in (0.2, 0.55, 0.85)],
                         ["walk", "parse", LONG_NAME])
        self.assertEqual([self.name_at(2, across) for across in (0.8, 0.95)], ["parse", "render"])
        self.assertEqual(self.rows("#tooltip")[0], ["This path", "10.00%", "10.0 ms", "10 samples"])
        self.choose("#thread", 2)
        self.assertEqual(self.element("#thread", ".selectedOptions[0].text"), "server 11 · 50.00%")
        self.assertEqual(self.text("#status"), "50.0 ms · 50 samples")
        self.browser.click(*self.point("#rows tr"))
        self.assertEqual(self.text("#matched"), "Matched 80.00% (40.0 ms)")
        self.choose("#measure", 1)
        self.assertEqual(self.text("#status"), "35 · 5 samples")

    def test_keys_and_themes(self):
        self.open(server().write(), theme="dark")
        self.browser.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter")
        self.assertIn("zoomed to render", self.text("#status"))
        self.browser.press("Backspace")
        self.element("#timelines canvas", ".focus()")
        self.browser.press("ArrowRight", "ArrowRight")
        self.browser.press("ArrowRight", modifiers=SHIFT)
        self.assertEqual(self.text("#status"), "2 ms to 14 ms · 12.0 ms · 12 samples")
        dark = self.colour_at(1, 0.5)
        self.browser.press("Escape", "d")
        self.assertGreater(sum(self.colour_at(1, 0.5)), sum(dark))
        self.search("push_back")
        self.browser.press("Enter", "n")
        self.assertEqual(self.rows("#tooltip")[0][:2], ["Total", "10.00%"])

    def test_a_comparison_shows_absolute_changes(self):
        self.open(server(parse_period=2 * MS).write(), "--diff", server().write("old.data"))
        self.assertEqual(self.text("#status"), "100 ms → 130 ms (+30.0 ms) · 200 samples")
        self.assertEqual([row[:2] for row in self.rows("#rows")[:3]],
                         [["+30.0 ms", "+30.0 ms"], ["0", "+30.0 ms"], ["0", "0"]])
        self.assertEqual(self.colour_at(2, 0.3), [0xf4, 0x67, 0x5a, 255])
        self.assertEqual(self.colour_at(2, 0.8), [0xe6, 0xe8, 0xec, 255])
        self.assertEqual(self.name_at(2, 0.3), "parse")
        self.assertEqual(self.rows("#tooltip")[1],
                         ["Self", "30.0 ms → 60.0 ms", "+30.0 ms", "+100.00%"])

    def test_the_table_charges_a_wait_to_the_function_that_waited(self):
        story = Story(["main", "read", "work"], Event(fields=FIELDS),
                      Event("offcpu-time", FIELDS, config=3, id=2))
        story.stack(["main", "work"], START)
        story.stack(["main", "read"], START + 3 * MS, 3 * MS, event=1)
        self.open(story.write(), "--wall")
        self.assertEqual([(*row[:2], row[2][:4]) for row in self.rows("#rows")],
                         [("75.00%", "75.00%", "read"), ("25.00%", "25.00%", "work"),
                          ("0.00%", "100.00%", "main")])
        self.assertEqual(self.name_at(3, 0.25), "[blocked]")

    def test_names_stay_text(self):
        self.open(hostile().write(HOSTILE[1]))
        self.assertEqual([self.name_at(depth, 0.5) for depth in range(1, 7)],
                         [*HOSTILE[:4], "\ufffd\ufffd-\uffff", "@data@"])
        self.assertEqual((self.text("#title"), self.text("#origin")), tuple(HOSTILE[:2]))
        self.assertEqual(self.element("#thread", ".options[1].value"), f"{HOSTILE_COMM} 10")
        self.assertEqual(self.search(HOSTILE[0]), "Matched 100.00% (1.00 ms)")
        self.assertEqual(self.element("html", ".querySelectorAll('script, img').length"), 2)
