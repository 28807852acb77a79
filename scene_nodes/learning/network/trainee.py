"""The model that is being trained, with whatever teaches it."""

from torch import Tensor, nn

from scene_nodes.learning.network.batches import Batch
from scene_nodes.learning.network.devices import mixed_precision
from scene_nodes.learning.network.distillation import Hint, with_teacher
from scene_nodes.learning.network.heads import Heads
from scene_nodes.learning.network.losses import Losses
from scene_nodes.learning.network.model import Features, Segmenter


class Trainee(nn.Module):
    """A student, and a teacher that fills in what the labels lack.

    A teacher that holds the student's own backbone learns from the labels in the same steps, at the cost of
    its decoder alone. Any other teacher is frozen.
    """

    def __init__(self, student: Segmenter, teacher: Segmenter | None = None, *, frozen_stem: bool = False) -> None:
        super().__init__()
        self.student, self.teacher = student, teacher
        self.teaching = True  # whether the teacher takes part in the next step
        self.teacher_learns = teacher is not None and teacher.backbone is student.backbone
        self.hint = Hint(student.backbone.deep_channels) if self.teacher_learns else None
        # A trained stem has little left to learn, and its large maps take a fifth of a step on a CPU.
        self._frozen = student.backbone.stems() if frozen_stem else []
        self._frozen += [] if teacher is None or self.teacher_learns else [teacher]
        for module in self._frozen:
            module.requires_grad_(False)

    def train(self, mode: bool = True) -> "Trainee":
        super().train(mode)
        for module in self._frozen:
            module.eval()
        return self

    def forward(self, batch: Batch, losses: Losses) -> dict[str, Tensor]:
        image = batch["image"].permute(0, 3, 1, 2).float()
        with mixed_precision(image.device):
            features = self.student.backbone(image)
            outputs = self.student.decode(features)
            taught, terms = self._taught(image, features) if self.teaching else (None, {})
        terms |= losses(outputs, batch if taught is None else with_teacher(batch, taught))
        if self.teacher_learns and self.teaching:
            terms |= {f"teacher's {name}": term for name, term in losses(taught, batch).items()}
        return terms

    def _taught(self, image: Tensor, features: Features) -> tuple[Heads | None, dict[str, Tensor]]:
        """The teacher's outputs, and the hint's loss."""
        if self.teacher is None or self.teacher.dinov2 is None or self.hint is None:
            return None if self.teacher is None else self.teacher(image), {}
        tokens = self.teacher.dinov2(features.halved)
        # The backbone is small, so it is left to serve the student alone.
        return self.teacher.decode(features.detached(), tokens), {"hint": self.hint(features.deep, tokens)}
