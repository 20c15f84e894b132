"""Tunes a small language model at Ten and a Half with TRL: on the best moves, and then by GRPO.

pip install trl peft
python examples/trl_tuning.py
"""

import argparse
import os
from typing import Any

import card_agents

ENV_ID = "TenAndHalf-v0"
SEED = 1000  # of the evaluations, whose deals played no part in choosing the settings
# The model's own template adds a system message that is as long as the short prompt.
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def with_best_move(row: dict[str, Any]) -> dict[str, Any]:
    best = row["moves"][row["values"].index(max(row["values"]))]
    return {"prompt": row["prompt"], "completion": [{"role": "assistant", "content": f"[{best}]"}]}


def reward(completions: list[Any], record: Any, moves: Any, values: Any, **_: Any) -> list[float]:
    """TRL gives a list for each column of the rows."""
    return [
        card_agents.grade(answer, {"record": one, "moves": legal, "values": worth})
        for answer, one, legal, worth in zip(completions, record, moves, values, strict=True)
    ]


def report(stage: str, model: Any, tokenizer: Any, episodes: int) -> None:
    def complete(messages: list[dict[str, str]]) -> str:
        given = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        ).to(model.device)
        tokens = model.eval().generate(**given, max_new_tokens=6, do_sample=False, use_cache=True)
        return tokenizer.decode(tokens[0, given["input_ids"].shape[1] :], skip_special_tokens=True)

    agent = card_agents.ChatAgent(complete, prompt="short", retries=0, concurrency=1)
    result = card_agents.evaluate(agent, ENV_ID, episodes=episodes, seed=SEED)
    earned = result.figures["estimated_reward"].text("+.3f", " ")
    print(f"{stage}: {result.illegal} forfeits in {episodes} games, estimated reward {earned}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--sft-steps", type=int, default=230)
    parser.add_argument("--grpo-steps", type=int, default=12)
    parser.add_argument("--episodes", type=int, default=150)
    parser.add_argument("--out", default="runs/trl")
    given = parser.parse_args()

    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # which these libraries read as they load
    from datasets import Dataset
    from peft import LoraConfig
    from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
    from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(given.model, chat_template=TEMPLATE)
    model = AutoModelForCausalLM.from_pretrained(given.model, dtype="float32")
    report("untuned", model, tokenizer, min(given.episodes, 20))

    # In so few steps, close choices would only be noise.
    rows = card_agents.dataset(ENV_ID, 7 * given.sft_steps, prompt="short")
    rows = [row for row in rows if max(row["values"]) - min(row["values"]) > 0.3]
    modules = ["q_proj", "k_proj", "v_proj", "o_proj", "down_proj"]
    lora = LoraConfig(r=8, lora_alpha=16, target_modules=modules)
    shared: dict[str, Any] = {"output_dir": given.out, "report_to": "none", "save_strategy": "no"}
    shared |= {"bf16": False, "gradient_checkpointing": False, "per_device_train_batch_size": 4}
    parts: dict[str, Any] = {"processing_class": tokenizer, "peft_config": lora}

    settings: Any = SFTConfig(
        max_steps=given.sft_steps, learning_rate=7e-4, warmup_steps=5, **shared
    )
    lessons = Dataset.from_list([*map(with_best_move, rows)])
    trainer: Any = SFTTrainer(model, args=settings, train_dataset=lessons, **parts)
    trainer.train()
    report("after SFT", model := trainer.model.merge_and_unload(), tokenizer, given.episodes)

    shared |= {"num_generations": 4, "max_completion_length": 6}
    settings = GRPOConfig(max_steps=given.grpo_steps, learning_rate=5e-5, **shared)
    others = Dataset.from_list(
        card_agents.dataset(ENV_ID, given.grpo_steps, prompt="short", seed=1)
    )
    trainer = GRPOTrainer(model, reward, args=settings, train_dataset=others, **parts)
    trainer.train()
    report("after GRPO", model := trainer.model.merge_and_unload(), tokenizer, given.episodes)
    model.save_pretrained(given.out)
    tokenizer.save_pretrained(given.out)


if __name__ == "__main__":
    main()
