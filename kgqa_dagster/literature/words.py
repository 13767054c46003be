"""Words that the matcher must not take for the genes that are spelled the same. The lists are model-written."""

# Ordinary words, amino acids, months and surnames. In capitals they can be a gene; as `Was` or `set` they are not.
ORDINARY = """
ace ache acid act ada age ago aid aids aim air ala alien all amp and ant apex app apps arc arch arf arg ark arm arms art
ash ask asn asp ate atopy aura avid bad bag ban bank bar bat bean best bet bid bike bin bis bit bite blast boll bone bop
box bright bug cables cage call cam camel camp can cap caps car card cardinal care carp cars cart case cash cast cat
cats cava cell chat chip chop cinema cis clamp clan clap clerk clip clock cod coil cold cop cope core cox crash crest
crop cryptic cut cys damage danger dec deepest delta den des did dip dog dot dup ears eat ego elf end endo envelope era
eta exp face fact fan far fast fat fate fats feat fig find fir fish fit fix flame flap flash flip flower flu foe fog for
fox fur gal gap gas gem genesis get gift git gln glow glu gly goat got grab grail grasp great grid grip gum had hair
hall ham han hang has hat heel held helix help hem her hint hip his hit hits hole hop hot how hrs hub hug hunk ice ile
impact inn ins iris itch jan jet jun key kid killer kin kit lab lad lag lamp lap large lark led leu lib light lime lip
lobe lord lys mad mail mal man map maps mar mark mars mas mask mass mast mat mater max may med men mend met mice mid
mini mink minor mint miss mix mol mum musk mut muted nail nan nap nat nest net nip nod nodal nos not nov now nuance nude
nut oat oct odd off old open opt out pace pact pad pain pal palm pan par pars part past pen per peri pet phe pig pigs
pike pilot pin pinch pink pins pit plan pole poll pop post pot pox prep prey prism pro pros prune race rad rage rain ram
ramp ran rank rat raw ray red ref reg rest rhino rim ring rip rod sac sad sag sand sap sat scale scan scar sea sec see
sell sep sept ser sera sesame set sex sharp she ship shot sim simple sin sink sit six ski skin skip slap slow snap soft
son soul spa span spasm spatial spice spin spot spring star staring stars start steep stem step stop strap sum sun swap
tab tactile tag tank tap tape tar task tax tea ten term test the theta thr tie tied tim tip toll top trade trail traits
trap trim trio trip tris trp tub tube two type tyr und use val van via vista wars warts was wash wasp wave wire wish yes
yrs zeta zip
"""

# Names of whole classes, which gene files list for one member.
CLASSES = """
helicase hexokinase homeobox homodimer kinase lymphokine mucin myosin oxidoreductase peptidase porin protease cyclin
sulfatase neurotrophin receptor protein enzyme antigen disease disorder syndrome cytokine chemokine transporter
"""

# Abbreviations that mostly mean a method, a measure or a chemical, even where the abstract does not say so.
ABBREVIATIONS = """
ADP AMP ANOVA ART ATP AUC BAL BMD BMI BSA CAD CHO CHOP CNS COPD CPAP CPR CSF CTA DBP DNA DSS ECG ECM EEG EFS ELISA EMT
ESI ESR FBS FDA FDG FEV FISH GDP GFP GFR GPCR GST GTP HDL HEK HIV HPV ICD ICU IQR LDL LOD LPS MHC MMR MRI MRSA MTD MTS
MTT MTX NAC NAD NADH NADPH NHS NIR NMR ORF ORR PBS PCA PCI PCR PET PFS RNA ROC ROS RPE SAR SBP SDS SEM SNP SSCP STR STZ
TEM TNM UTI UTR WHO
"""

# Next to one of these, a doubtful symbol is a gene.
GENE_CUES = """
gene protein mutation mutant variant allele polymorphism genotype promoter exon locus mRNA transcript expression
overexpression amplification knockdown knockout kinase inhibitor signaling signalling pathway phosphorylation oncogene
activation activator subunit
"""

# Before one of these, a gene's name is part of another gene's.
OTHER_GENE = "receptor like"

# In capitals, these show that the words around them are in capitals for no reason of their own.
SHOUTED = "a an and are as at be by for from had has have in is it not of on or that the to was we were with study"
