"""Every metric in the vendors' files must have the value that Python gives its formula."""

import json
import re

from support import machines
from support.harness import TestCase, outside, run
from support.machines import PRINT_REQUESTS


class VendorMetrics(TestCase):
    def setUp(self):
        self.vendors = outside("BRISK_TEST_VENDOR_EVENTS")

    def plan(self, machine, metrics):
        """The configs of each event's units, and each metric's value."""
        done = run(PRINT_REQUESTS, "-M", metrics,
                   env=dict(machine.env, BRISK_VENDOR_EVENTS=str(self.vendors)))
        units, values = {}, {}
        for kind, name, *rest in (line.split("\t") for line in done.stdout.splitlines()):
            if kind == "metric":
                values[name] = float(rest[0])
            else:
                type_, config = re.search(r"type: (\d+).*?config: (\w+)", rest[1]).groups()
                units.setdefault(name, {})[type_] = int(config, 0)
        return units, values

    @staticmethod
    def count(config):
        return (config % 1009 + 1) * 1e6

    def test_arm(self):
        for file, midr in (("neoverse-v2.json", "0x410fd4f1"), ("neoverse-n1.json", "0x413fd0c1")):
            spec = json.loads((self.vendors / "arm" / file).read_text())
            counts = {name: self.count(int(event["code"], 0))
                      for name, event in spec["events"].items()}
            machine = machines.arm(midr)
            _, values = self.plan(machine, "all")
            for name, metric in spec["metrics"].items():
                self.assertAlmostEqual(values[name], eval(metric["formula"], counts), msg=name)
            groups = spec["groups"]["metrics"]
            stages = spec["methodologies"]["topdown_methodology"]["metric_grouping"]
            for stage, names in stages.items():
                self.assertEqual(set(self.plan(machine, stage)[1]),
                                 {metric for name in names for metric in groups[name]["metrics"]})

    def test_perfs_name_for_arms_first_level(self):
        units, values = self.plan(machines.arm(), "TopdownL1")
        self.assertEqual(set(values),
                         {"frontend_bound", "backend_bound", "retiring", "bad_speculation"})
        self.assertIn("STALL_SLOT_BACKEND", units)

    def test_intel(self):
        path = self.vendors / "intel/SPR/metrics/perf/sapphirerapids_metrics_perf.json"
        metrics = [metric for metric in json.loads(path.read_text())
                   if "#SYSTEM_TSC_FREQ" not in metric["MetricExpr"]]
        units, values = self.plan(machines.server(),
                                  ",".join(metric["MetricName"] for metric in metrics))
        self.assertGreater(len(metrics), 50)

        def total(match):
            count = sum(map(self.count, units[match[0]].values()))
            return str(count / 1e9 if match[0] == "duration_time" else count)

        for metric in metrics:
            formula = re.sub(r"source_count\((.*?)\)", lambda match: str(len(units[match[1]])),
                             metric["MetricExpr"].replace("#num_packages", "1"))
            scale = float(re.match(r"\d+", metric.get("ScaleUnit", "1"))[0])
            expected = scale * eval(re.sub(r"[A-Za-z][\w.]*", total, formula))
            self.assertAlmostEqual(values[metric["MetricName"]] / expected, 1)
