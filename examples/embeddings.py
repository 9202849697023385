"""An embedding service: callers send one text each, and the model gets 32 at a time.

leveret worker embeddings.py    # in one terminal
python embeddings.py            # in another
"""

from dataclasses import dataclass

from leveret import TaskQueue

tasks = TaskQueue()


@dataclass
class Text:
    words: str
    model: str = "small"


@tasks.batch_task(size=32, wait=0.2, batch_key="{item.model}", max_attempts=1)
def embed(texts: list[Text]) -> list[list[int] | Exception]:
    print(f"The {texts[0].model} model got {len(texts)} texts")
    # In place of a model, this counts vowels.
    return [
        [text.words.count(vowel) for vowel in "aeiou"] if text.words else ValueError("It is empty.")
        for text in texts
    ]


if __name__ == "__main__":
    many = embed.map(Text(f"sentence {n}") for n in range(64))
    print(embed(Text("a leveret is a young hare", model="large")).get(timeout=30))
    print(len(many.get(timeout=30)), "vectors")
