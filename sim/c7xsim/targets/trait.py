from c7xsim.targets.releases import Trait as Trait
