"""Draws the benchmark's commands, and writes the files that they read."""

import json
import math
import random
import subprocess
from pathlib import Path
from typing import Any, Callable

Model = dict[str, Any]  # an entry of `gpucost list models`
SMALL_GPUS = ("T4", "L4", "A10G", "RTX4090", "L40S", "A100-40GB")
LARGE_GPUS = ("A100-80GB", "H100", "H200", "B200", "MI300X")


class Jobs:
    """Jobs of the sizes that teams ask about: larger models get more GPUs, more data and larger batches."""

    def __init__(self, binary: Path, seed: int) -> None:
        self.random = random.Random(seed)
        models = json.loads(subprocess.check_output([binary, "list", "models", "--json"]))["models"]
        self.dense = [model for model in models if model["active_parameters"] == model["parameters"]]
        self.experts = [model for model in models if model not in self.dense]
        self.largest = sorted(self.experts, key=lambda model: int(model["parameters"]))[-6:]

    def between(self, low: float, high: float) -> float:
        return math.exp(self.random.uniform(math.log(low), math.log(high)))

    def sometimes(self, chance: float, text: str) -> str:
        return text if self.random.random() < chance else ""

    def training(self, model: Model) -> str:
        pick = self.random.choice
        scale = math.sqrt(model["parameters"] / 8e9)
        job = f"--model {model['name']}"
        job += self.sometimes(0.6, f" --seq-len {pick((512, 2048, 4096, 8192, 32768, 65536, 131072))}")
        job += self.sometimes(0.4, f" --global-batch {pick((1, 3, 15)) * 2 ** round(math.log2(self.between(8, 256)))}")
        if self.random.random() < 0.5:
            job += f" --tokens {self.between(1e9, 1e12) * scale:.3g}"
            return job + self.sometimes(0.4, f" --framework {pick(('megatron', 'torchtitan'))}")
        task = pick(("lm", "lm", "lm", "dpo", "orpo", "reward"))
        return job + f" --tokens {self.between(1e7, 5e9):.3g} --method {pick(('full', 'lora', 'qlora'))} --task {task}"

    def rollouts(self, model: Model) -> str:
        pick = self.random.choice
        return (f"--model {model['name']} --task {pick(('grpo', 'grpo', 'ppo'))} --steps {pick((100, 300, 1000))} "
                f"--global-batch {pick((32, 128, 512, 1024))} --max-output-len {pick((1024, 4096, 16384, 32768))}"
                + self.sometimes(0.25, " --method lora") + self.sometimes(0.2, " --async"))

    def hardware(self, model: Model) -> str:
        is_small = model["parameters"] < 1e10 and self.random.random() < 0.4
        gpus = 2 ** round(math.log2(max(1, self.between(0.3, 4) * model["parameters"] / 1e9 / (1 + is_small))))
        return f"--gpu {self.random.choice(SMALL_GPUS if is_small else LARGE_GPUS)} --gpus {gpus}"

    def one_job(self) -> str:
        model = self.random.choice(self.dense + self.experts)
        return f"{(self.rollouts if self.random.random() < 0.15 else self.training)(model)} {self.hardware(model)}"

    def plan(self, models: list[Model], job: Callable[[Model], str]) -> str:
        goal = self.random.choice(("", f"--budget {self.between(1e2, 1e7):.0f}",
                                   f"--deadline {self.between(5, 2e3):.0f}h"))
        return (f"plan {job(self.random.choice(models))} {goal}" + self.sometimes(0.15, " --pricing spot")
                + self.sometimes(0.15 if models is self.dense else 0.4, " --max-gpus 16384"))

    def in_files(self) -> str:
        """A script or a trainer's file, with the flags that it lacks."""
        model = self.random.choice([each for each in self.dense if each["ids"]])
        name, batch = model["ids"][0], self.random.choice((1, 2, 4))
        path, text = self.random.choice((
            ("train.sh", f"N={batch}\naccelerate launch sft.py --model_name_or_path {name} --use_peft "
                         "--per_device_train_batch_size $N --gradient_accumulation_steps $((16 / N))\n"),
            ("axolotl.yml", f"base_model: {name}\nadapter: qlora\nload_in_4bit: true\nsequence_len: 2048\n"
                            f"sample_packing: true\nmicro_batch_size: {batch}\nnum_epochs: 1\n"),
            ("train.py", f"SFTTrainer('{name}', args=SFTConfig(per_device_train_batch_size={batch})).train()\n")))
        Path(path).write_text(text)
        return f"{path} --tokens 1e8 {self.hardware(model)}"

    def log(self, steps: int = 0) -> str:
        steps = steps or round(self.between(50, 5000))
        pace = self.between(0.3, 60)
        line = self.random.choice((
            "\r 10%|█         | {step}/{total} [{h}:{m:02}:{s:02}<1:00:00, {pace:.2f}s/it]",
            '{{"current_steps": {step}, "total_steps": {total}, "loss": 1.2, "elapsed_time": "{h}:{m:02}:{s:02}"}}\n',
            " iteration {step}/{total} | elapsed time per iteration (ms): {ms:.1f} | lm loss: 2.1 |\n"))
        with open("train.log", "w") as file:
            for step in range(1, steps + 1):
                now = round(step * pace)
                file.write(line.format(step=step, total=3 * steps, h=now // 3600, m=now // 60 % 60, s=now % 60,
                                       pace=pace, ms=1e3 * pace))
        return "train.log"

    def project(self, count: int) -> str:
        """Fine-tunes that fit, as a team keeps them."""
        models = [model["name"] for model in self.dense if 1e9 < model["parameters"] < 15e9]
        pick = self.random.choice
        jobs = "".join(f"  job{i}: {{model: {pick(models)}, tokens: {self.between(1e7, 1e9):.3g}, gpu: "
                       f"{pick(LARGE_GPUS[:4])}, gpus: {pick((4, 8))}, method: {pick(('full', 'lora', 'qlora'))}}}\n"
                       for i in range(count))
        Path("gpucost.yaml").write_text(f"version: 1\njobs:\n{jobs}")
        return "gpucost.yaml"

    def offers(self, count: int) -> str:
        rows = "".join(f"host{i},{self.random.choice(LARGE_GPUS)},8,{self.between(10, 50):.2f},3200\n"
                       for i in range(count))
        Path("offers.csv").write_text(f"instance,gpu,gpus,usd_per_hour,network_gbps\n{rows}")
        return "offers.csv"


def aws_list(megabytes: int) -> str:
    """One GPU instance among many others, in records of about the real size."""
    count = megabytes * 500
    with open("aws.json", "w") as file:
        file.write('{"publicationDate": "2027-01-01T00:00:00Z", "products": {')
        for i in range(count):
            attributes = {"instanceType": f"m{i}.large" if i else "p5.48xlarge", "regionCode": "us-east-1",
                          "operatingSystem": "Linux", **{f"attribute{n}": "x" * 24 for n in range(34)}}
            file.write(f'{"," if i else ""}"SKU{i}": {json.dumps({"attributes": attributes})}')
        file.write('}, "terms": {"OnDemand": {')
        rate = {"unit": "Hrs", "description": "x" * 250, "pricePerUnit": {"USD": "50"}}
        for i in range(count):
            file.write(f'{"," if i else ""}"SKU{i}": {json.dumps({"term": {"priceDimensions": {"a": rate}}})}')
        file.write("}}}")
    return "aws.json"


def dataset(megabytes: int) -> str:
    rows = "".join(json.dumps({"messages": [{"role": "user", "content": "Where is order 1234? " * (1 + i % 20)},
                                            {"role": "assistant", "content": 'It says "sent".\n' * (1 + i % 83)}]})
                   + "\n" for i in range(1000))
    with open("rows.jsonl", "w") as file:
        file.writelines(rows for _ in range(megabytes))
    return "rows.jsonl"
