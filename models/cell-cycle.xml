<?xml version="1.0" encoding="UTF-8"?>
<!-- Created by libAntimony version v3.3.0 with libSBML version 5.21.2. -->
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model metaid="cell_cycle" id="cell_cycle" name="Goldbeter 1991 mitotic oscillator with a transcription output" substanceUnits="substance" timeUnits="time_unit" volumeUnits="litre" extentUnits="extent">
    <annotation>
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
        <rdf:Description rdf:about="#cell_cycle">
          <bqmodel:isDerivedFrom>
            <rdf:Bag>
              <rdf:li rdf:resource="http://identifiers.org/biomodels.db/BIOMD0000000003"/>
            </rdf:Bag>
          </bqmodel:isDerivedFrom>
          <bqbiol:isVersionOf>
            <rdf:Bag>
              <rdf:li rdf:resource="http://identifiers.org/GO:0000278"/>
            </rdf:Bag>
          </bqbiol:isVersionOf>
          <bqbiol:isDescribedBy>
            <rdf:Bag>
              <rdf:li rdf:resource="http://identifiers.org/pmc/PMC2575693"/>
            </rdf:Bag>
          </bqbiol:isDescribedBy>
        </rdf:Description>
      </rdf:RDF>
    </annotation>
    <listOfUnitDefinitions>
      <unitDefinition id="substance">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="extent">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="time_unit">
        <listOfUnits>
          <unit kind="second" exponent="1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="uM">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_min">
        <listOfUnits>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="uM_per_min">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="cell" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species sboTerm="SBO:0000252" id="A" name="cyclin" compartment="cell" initialConcentration="0.01" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species sboTerm="SBO:0000252" id="X" name="active cdc2 kinase" compartment="cell" initialConcentration="0.01" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species sboTerm="SBO:0000252" id="Y" name="active cyclin protease" compartment="cell" initialConcentration="0.01" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species metaid="cell_cycle.M" sboTerm="SBO:0000250" id="M" name="mRNA" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#cell_cycle.M">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:33699"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="RA" name="cyclin synthesis rate" value="0.025" units="uM_per_min" constant="true"/>
      <parameter id="kA" value="0.01" units="per_min" constant="true"/>
      <parameter id="V1" value="0.25" units="per_min" constant="true"/>
      <parameter id="K1" value="0.02" units="uM" constant="true"/>
      <parameter id="V2" name="maximal rate of kinase activation" value="3" units="uM_per_min" constant="true"/>
      <parameter id="K2" value="0.5" units="uM" constant="true"/>
      <parameter id="X_total" value="1" units="uM" constant="true"/>
      <parameter id="K3" value="0.005" units="uM" constant="true"/>
      <parameter id="V3" value="1.5" units="uM_per_min" constant="true"/>
      <parameter id="K4" value="0.005" units="uM" constant="true"/>
      <parameter id="V4" name="rate constant of protease activation" value="1" units="per_min" constant="true"/>
      <parameter id="Y_total" value="1" units="uM" constant="true"/>
      <parameter id="K5" value="0.005" units="uM" constant="true"/>
      <parameter id="V5" value="0.5" units="uM_per_min" constant="true"/>
      <parameter id="K6" value="0.005" units="uM" constant="true"/>
      <parameter id="R" name="transcription rate" units="uM_per_min" constant="false"/>
      <parameter id="kM" name="mRNA decay constant" value="1.2" units="per_min" constant="true"/>
      <parameter id="alpha" name="transcription per unit of active kinase" value="10" units="per_min" constant="true"/>
    </listOfParameters>
    <listOfRules>
      <assignmentRule variable="R">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> alpha </ci>
            <ci> X </ci>
          </apply>
        </math>
      </assignmentRule>
    </listOfRules>
    <listOfReactions>
      <reaction id="cyclin_synthesis" reversible="false">
        <listOfProducts>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> RA </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction sboTerm="SBO:0000179" id="cyclin_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kA </ci>
              <ci> A </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction sboTerm="SBO:0000179" id="cyclin_proteolysis" reversible="false">
        <listOfReactants>
          <speciesReference species="A" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfModifiers>
          <modifierSpeciesReference species="Y"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> cell </ci>
                <ci> V1 </ci>
                <ci> A </ci>
                <ci> Y </ci>
              </apply>
              <apply>
                <plus/>
                <ci> K1 </ci>
                <ci> A </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="kinase_activation" reversible="false">
        <listOfProducts>
          <speciesReference species="X" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="A"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <ci> cell </ci>
                    <ci> V2 </ci>
                    <ci> A </ci>
                  </apply>
                  <apply>
                    <plus/>
                    <ci> K2 </ci>
                    <ci> A </ci>
                  </apply>
                </apply>
                <apply>
                  <minus/>
                  <ci> X_total </ci>
                  <ci> X </ci>
                </apply>
              </apply>
              <apply>
                <minus/>
                <apply>
                  <plus/>
                  <ci> K3 </ci>
                  <ci> X_total </ci>
                </apply>
                <ci> X </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="kinase_inactivation" reversible="false">
        <listOfReactants>
          <speciesReference species="X" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> cell </ci>
                <ci> V3 </ci>
                <ci> X </ci>
              </apply>
              <apply>
                <plus/>
                <ci> K4 </ci>
                <ci> X </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="protease_activation" reversible="false">
        <listOfProducts>
          <speciesReference species="Y" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="X"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> cell </ci>
                <ci> V4 </ci>
                <ci> X </ci>
                <apply>
                  <minus/>
                  <ci> Y_total </ci>
                  <ci> Y </ci>
                </apply>
              </apply>
              <apply>
                <minus/>
                <apply>
                  <plus/>
                  <ci> K5 </ci>
                  <ci> Y_total </ci>
                </apply>
                <ci> Y </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="protease_inactivation" reversible="false">
        <listOfReactants>
          <speciesReference species="Y" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> cell </ci>
                <ci> V5 </ci>
                <ci> Y </ci>
              </apply>
              <apply>
                <plus/>
                <ci> K6 </ci>
                <ci> Y </ci>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction sboTerm="SBO:0000183" id="transcription" reversible="false">
        <listOfProducts>
          <speciesReference species="M" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> R </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction sboTerm="SBO:0000179" id="mrna_decay" reversible="false">
        <listOfReactants>
          <speciesReference species="M" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kM </ci>
              <ci> M </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
