"""What only a real process shows: terminals, pipes and full disks."""

import os
import pty
import subprocess
import unittest

from harness import GPUCOST, InScratch

ESTIMATE = "estimate --model gpt2 --tokens 1e9 --gpu T4"
PRICES = "InstanceType,AcceleratorName,AcceleratorCount,Price,SpotPrice,Region\np5.48xlarge,H100,8,50,,{}\n"


class Process(InScratch):
    def test_a_baseline_of_5000_jobs_opens(self):
        jobs = "".join(f"  job{i}: {{tokens: {i + 1}M}}\n" for i in range(5000))
        (self.folder / "gpucost.yaml").write_text(
            f"version: 1\ndefaults: {{model: gpt2, instance: g4dn.xlarge}}\njobs:\n{jobs}")
        self.call("gpucost check --json > main.json && gpucost check --baseline main.json --max-increase 0%")

    def test_a_gzipped_log_is_read_from_a_pipe(self):
        (self.folder / "log").write_text("".join(f"\r1%|#| {i}/100 [{i:02}:00<9:00, 60s/it]" for i in range(1, 11)))
        self.assertIn("Step 10 of 100", self.call("gzip -c log | gpucost track - --deadline 1h", 1).stdout)

    def on_a_terminal(self, **variables):
        ours, theirs = pty.openpty()
        subprocess.run([GPUCOST, *ESTIMATE.split()], stdout=theirs, env={"TERM": "xterm"} | variables, check=True)
        text = os.read(ours, 1000)
        os.close(ours)
        os.close(theirs)
        return text

    def test_colour_is_for_terminals_without_no_color(self):
        self.assertIn(b"\x1b[", self.on_a_terminal())
        self.assertNotIn(b"\x1b[", self.on_a_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b[", self.call(f"gpucost {ESTIMATE}").stdout)

    def test_a_closed_pipe_is_a_clean_failure(self):
        reader, writer = os.pipe()
        os.close(reader)
        result = subprocess.run([GPUCOST, *ESTIMATE.split()], stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        self.assertEqual(result.returncode, 2)
        self.assertIn(b"cannot write", result.stderr)

    def test_a_full_disk_is_a_clean_failure(self):
        self.assertIn("No space", self.call(f"gpucost {ESTIMATE} > /dev/full", 2).stderr)

    def test_a_failed_write_leaves_the_old_file_whole(self):
        importing = "printf %s \"$LIST\" | gpucost prices import - --output prices.csv"
        self.call(importing, LIST=PRICES.format("us-east-1"))
        before = (self.folder / "prices.csv").read_text()
        self.call(f"ulimit -f 0; {importing}", 2, LIST=PRICES.format("us-west-2"))
        self.assertEqual((self.folder / "prices.csv").read_text(), before)
        self.assertEqual(os.listdir(self.folder), ["prices.csv"])


if __name__ == "__main__":
    unittest.main()
