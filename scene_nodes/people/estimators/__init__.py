"""Estimators of a window's utility, by the names that cascade files use.

Those that the shipped gates use are here. One of the study's is imported only when a cascade names it.
"""

import pkgutil

STUDY_ESTIMATORS = {
    "spectral_residual": "scene_nodes.people.study.saliency:SpectralResidual",
    "laplacian": "scene_nodes.people.study.saliency:Laplacian",
    "motion": "scene_nodes.people.study.saliency:FrameDifference",
    "centre_surround": "scene_nodes.people.study.regions:CentreSurround",
    "objectness": "scene_nodes.people.study.regions:Objectness",
    "half_size_hog": "scene_nodes.people.study.detectors:HalfSizeHog",
    "haar": "scene_nodes.people.study.detectors:Haar",
    "resampling": "scene_nodes.people.study.regions:Resampling",
}
SALIENCY_ESTIMATORS = {  # the fused map, and those that it fuses
    "fused_saliency": "scene_nodes.people.study.learnt_saliency:FusedSaliency",
    "network_saliency": "scene_nodes.people.study.learnt_saliency:NetworkSaliency",
    "border_contrast": "scene_nodes.people.study.saliency:BorderContrast",
    **{name: STUDY_ESTIMATORS[name] for name in ("spectral_residual", "laplacian")},
}
SCENE_ESTIMATORS = {
    "class_share": "scene_nodes.people.estimators.scene:ClassShare",
    "ground_plane": "scene_nodes.people.estimators.scene:GroundPlane",
}
ESTIMATORS = {
    "integral_hog": "scene_nodes.people.estimators.integral_hog:IntegralHog",
    **SCENE_ESTIMATORS,
    **STUDY_ESTIMATORS,
    **SALIENCY_ESTIMATORS,
}
_NAMES = {path: name for name, path in ESTIMATORS.items()}


def estimator_class(name: str) -> type:
    return pkgutil.resolve_name(ESTIMATORS[name])


def name_of(estimator: object) -> str:
    return _NAMES[f"{type(estimator).__module__}:{type(estimator).__name__}"]
